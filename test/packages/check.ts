// Installs the packages outside the checkout, as users do. It needs the npm registry, so it is not part of `npm test`.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import getPort from 'get-port';
import { packageRoot } from '../../infra/package-root.ts';

const scratch = mkdtempSync(join(tmpdir(), 'tenon-packages-'));
after(() => rmSync(scratch, { recursive: true, force: true }));

const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_(registry|cache))|NODE_TEST)/.test(name)),
);
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8' });

function pack(...args: string[]) {
  const name = run(packageRoot, 'npm', 'pack', '--loglevel=error', '--pack-destination', scratch, ...args);
  return join(scratch, name.trim().split('\n').at(-1)!);
}

function install(name: string, ...specs: string[]) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', ...specs);
  return project;
}

async function checkServer(project: string) {
  const tenon = join(project, 'node_modules/.bin/tenon');
  assert.match(run(project, tenon, 'demo'), /\nDone\./);

  const port = await getPort();
  const child = spawn(tenon, ['start'], {
    cwd: project,
    env: { ...env, TENON_PORT: String(port) },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  try {
    for await (const chunk of child.stdout.iterator({ destroyOnReturn: false }))
      if (String(chunk).includes('Tenon is ready')) break;
    for (const path of ['/readyz', '/', '/setup', '/widget/v1/loader.js', '/widget/v1/chat.js']) {
      assert.equal((await fetch(`http://127.0.0.1:${port}${path}`)).status, 200, path);
    }
  } finally {
    child.kill('SIGINT');
  }
  assert.deepEqual(await exited, [0, null]);
}

test('the packed server starts and runs its demo', () => checkServer(install('packed', pack())));

test('so does the server from a git URL', () => checkServer(install('cloned', `git+file://${packageRoot}`)));

test("the SDK installs without the server's dependencies, with types for import and require", () => {
  const project = install('sdk', pack('--workspace', 'sdk'), 'zod@4.2.0');
  for (const name of ['express', 'pg', '@temporalio', 'isolated-vm'])
    assert.ok(!existsSync(join(project, 'node_modules', name)), name);

  const use = `
    import { z } from 'zod';
    const tools = new sdk.Tenon({ token: 'key' }).use('tools');
    // @ts-expect-error An implementation must be named.
    const wrong = () => tools.run({ tenantId: 'acme' });
    const right = async (): Promise<boolean> => (await tools.run({ tenantId: 'acme', implementationId: 'id' })).ok;
    // The host's zod is not the SDK's.
    const input = z.object({ id: z.string() });
    sdk.tool({ name: 'read', description: '', input, output: z.number(), run: ({ id }) => id.length })();
    console.log(new sdk.TenonError('NOT_FOUND', '').code, typeof wrong, typeof right);`;
  writeFileSync(join(project, 'imports.mts'), `import * as sdk from '@tenon/sdk';${use}`);
  writeFileSync(join(project, 'requires.cts'), `import sdk = require('@tenon/sdk');${use}`);
  run(
    project,
    join(packageRoot, 'node_modules/.bin/tsc'),
    '--strict',
    '--skipLibCheck',
    '--module',
    'node16',
    'imports.mts',
    'requires.cts',
  );
  for (const file of ['imports.mjs', 'requires.cjs'])
    assert.equal(run(project, 'node', file), 'NOT_FOUND function function\n');
});
