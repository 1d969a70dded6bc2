import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, expect, test } from 'vitest';
import { spawnTenon } from '../support/stack.ts';
import { computationOf, publishTool } from '../support/tools.ts';

const folder = await mkdtemp(join(tmpdir(), 'tenon-stack-'));
afterAll(() => rm(folder, { recursive: true, force: true }));

test('one command runs everything, stops all of it on Ctrl-C, and keeps its data', async ({
  onTestFinished,
}) => {
  const first = await spawnTenon('start', { TENON_DATA_DIR: folder });
  onTestFinished(() => first.kill('SIGINT'));
  const addressOf = (name: string) => new RegExp(`${name} +(\\S+)`).exec(first.output())![1];
  expect((await fetch(addressOf('Temporal UI'))).status).toBe(200);
  const { implementationId } = await publishTool(first.owner, {
    artifact: computationOf('export default () => 42'),
  });

  const [postgresPid] = (await readFile(join(folder, 'postgres/postmaster.pid'), 'utf8')).split('\n');
  await expect(
    new pg.Client(`postgres://tenon:guess@${addressOf('Postgres')}/postgres`).connect(),
  ).rejects.toThrow('password');
  await expect(spawnTenon('start', { TENON_DATA_DIR: folder })).rejects.toThrow('postmaster.pid');

  expect(await first.kill('SIGINT')).toBe(0);
  expect(() => process.kill(Number(postgresPid), 0)).toThrow('ESRCH');
  await expect(fetch(addressOf('Temporal UI'))).rejects.toThrow('fetch failed');

  const ofAnotherTemporal = { TEMPORAL_NAMESPACE: 'elsewhere', TEMPORAL_API_KEY: 'key' };
  const second = await spawnTenon('start', { TENON_DATA_DIR: folder, ...ofAnotherTemporal });
  onTestFinished(() => second.kill('SIGINT'));
  expect(second.output()).not.toContain('Owner key');
  expect(
    await second.client(first.ownerKey).use('tools').run({ tenantId: 'acme', implementationId }),
  ).toMatchObject({ output: 42 });
}, 240_000);
