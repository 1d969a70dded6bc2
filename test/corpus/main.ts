import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import which from 'which';
import { stopRequested } from '../../infra/cli/serve.ts';
import { newToken } from '../../infra/ids.ts';
import { startLocalServices } from '../../infra/local/stack.ts';
import { checkFile, type FileResult } from './check-file.ts';

const LEAST_IMPORTED = 0.99;
const LEAST_ACCEPTED = 0.98;
const USAGE = `Usage: npm run corpus -- <folder> [--prism <program>] [--only <part of a file name>] [--every <nth tool>]
Prism is taken from PATH unless it is named. Install it outside this project: npm install -g @stoplight/prism-cli`;

const share = (part: number, whole: number) => `${part} (${((100 * part) / (whole || 1)).toFixed(1)}%)`;

function toRow({ operations, imported, tried, over8Kb, accepted, overruled }: FileResult) {
  return {
    operations,
    imported: share(imported, operations),
    tried,
    'example: Prism': share(accepted.example, tried),
    'example: + Ajv': share(accepted.example + overruled.example, tried),
    'full: Prism': share(accepted.full, tried),
    'full: + Ajv': share(accepted.full + overruled.full, tried),
    'over 8 KB': over8Kb,
  };
}

function total(results: FileResult[]): FileResult {
  const sum = (count: (result: FileResult) => number) =>
    results.reduce((all, result) => all + count(result), 0);
  return {
    operations: sum((result) => result.operations),
    imported: sum((result) => result.imported),
    tried: sum((result) => result.tried),
    over8Kb: sum((result) => result.over8Kb),
    accepted: {
      example: sum((result) => result.accepted.example),
      full: sum((result) => result.accepted.full),
    },
    overruled: {
      example: sum((result) => result.overruled.example),
      full: sum((result) => result.overruled.full),
    },
    faults: [],
  };
}

/** Whether every file could be checked, and the totals meet their targets. */
async function checkFolder(folder: string, names: string[], options: { prism: string; every: number }) {
  await using resources = new AsyncDisposableStack();
  const data = await mkdtemp(join(tmpdir(), 'tenon-corpus-'));
  resources.defer(() => rm(data, { recursive: true, force: true }));
  const settings = { TENON_DATA_DIR: data, TENON_OWNER_KEY: newToken('owner'), TENON_LOG_LEVEL: 'error' };
  const { environment } = resources.use(await startLocalServices(settings));

  const stopped = stopRequested().then(() => undefined);
  const results = new Map<string, FileResult>();
  for (const name of names) {
    console.log(`\n${name}`);
    try {
      const result = await Promise.race([checkFile(join(folder, name), options, environment), stopped]);
      if (!result) return false;
      results.set(name, result);
      for (const fault of result.faults) console.log(`  ${fault}`);
    } catch (error) {
      console.log(`  Not checked: ${(error as Error).message}`);
    }
  }
  const all = total([...results.values()]);
  console.table(
    Object.fromEntries([...results, ['all', all] as const].map(([name, result]) => [name, toRow(result)])),
  );
  const meetsTargets =
    all.imported >= all.operations * LEAST_IMPORTED &&
    all.accepted.example + all.overruled.example >= all.tried * LEAST_ACCEPTED;
  return meetsTargets && results.size === names.length;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    prism: { type: 'string', default: 'prism' },
    only: { type: 'string', default: '' },
    every: { type: 'string', default: '1' },
  },
});
// npm runs scripts in the project's root, and says where it was called from.
const folder = positionals[0] && resolve(process.env.INIT_CWD ?? '.', positionals[0]);
const prism = await which(values.prism, { nothrow: true });
const files = folder ? await readdir(folder) : [];
const names = files.filter((name) => /\.(json|ya?ml)$/i.test(name) && name.includes(values.only));
const every = Number(values.every);
if (!folder || !prism || !(every >= 1) || names.length === 0) {
  console.error(folder && names.length === 0 ? `${folder} has no such JSON or YAML file.` : USAGE);
  process.exit(2);
}
// Temporal's native runtime keeps the event loop alive.
process.exit((await checkFolder(folder, names, { prism, every })) ? 0 : 1);
