import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tenon, type Bench } from '../bench.ts';
import { measure, work } from '../measure.ts';
import { executor } from '../peers/executor.ts';
import type { Row } from '../table.ts';
import { EXTENSION, extension } from '../tools.ts';

const folder = process.env.TENON_BENCH_SPECS;
export const specs = folder ? readdirSync(folder).filter((name) => /\.(?:json|ya?ml)$/.test(name)) : [];
export const COMPARED = 'stripe.yaml';

/** The file with a title that no import has had. */
export function unseen(name: string) {
  const text = readFileSync(join(folder!, name), 'utf8');
  return text.replace(/\btitle"?: *["']?/, (start) => `${start}${crypto.randomUUID()} `);
}

async function importing(bench: Bench, name: string) {
  const { url, ownerKey, pid } = await bench.get(tenon);
  const { authoring } = await bench.get(extension);
  const { operations, needsBaseUrl } = await authoring.inspect({ document: unseen(name) });
  const fields = { extensionKey: EXTENSION, baseUrl: needsBaseUrl ? 'https://api.example.test' : undefined };
  let body: string;
  const timed = work({
    pid,
    prepare: (turn) =>
      (body = JSON.stringify({ ...fields, tenantId: `importer-${turn}`, document: unseen(name) })),
    send: () => bench.call(url, '/api/authoring/import', { authorization: `Bearer ${ownerKey}` }, body),
    check(reply) {
      const { validation, draft, skipped } = JSON.parse(String(reply));
      assert(validation.valid, validation.message);
      assert.equal(draft.resources.length + skipped.length, operations.length);
    },
  });
  return { timed, operations: operations.length };
}

async function importingInExecutor(bench: Bench, name: string, operations: number) {
  const peer = await bench.get(executor);
  if (!peer) return undefined;
  let body: string;
  return work({
    pid: peer.pid,
    prepare: (turn) => (body = peer.importOf(`imported${turn}`, unseen(name))),
    send: () => peer.post('openapi/specs', body),
    check: (reply) => assert.equal(JSON.parse(String(reply)).toolCount, operations),
  });
}

function rowOf(name: string): Row {
  return {
    name: `import ${name}`,
    target: name === COMPARED ? { peer: 'Executor', times: 2 } : undefined,
    async run(bench) {
      const { timed, operations } = await importing(bench, name);
      const peer = name === COMPARED ? await importingInExecutor(bench, name, operations) : undefined;
      const sides = await measure({ tenon: timed, peer }, { count: 3 });
      return { ...sides, note: `${operations} operations` };
    },
  };
}

export const comparedImportRows = specs.filter((name) => name === COMPARED).map(rowOf);
export const importRows = specs.filter((name) => name !== COMPARED).map(rowOf);
