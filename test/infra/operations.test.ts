import { execFile } from 'node:child_process';
import { getDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { sql } from 'kysely';
import { afterAll, expect, test } from 'vitest';
import { startProcess } from '../../infra/cli/process.ts';
import type { Environment } from '../../infra/config.ts';
import { newToken } from '../../infra/ids.ts';
import { packageRoot } from '../../infra/package-root.ts';
import { createInstallation, joinTenon, spawnTenon } from '../support/stack.ts';
import { API_SECRET, testAndPublish } from '../support/tools.ts';
import { startAgent, textOf, turnsAt } from '../support/turns.ts';

const agent = await startAgent();
const { tenon, tool, api, agentId } = agent;
const installation: Environment = { ...tenon.environment, TENON_PORT: undefined };
afterAll(() => agent.stop());

const exec = promisify(execFile);
const cli = async (command: string, env: Environment) =>
  (await exec(process.execPath, [join(packageRoot, 'infra/cli/main.ts'), command], { env })).stdout;
const read = { tenantId: 'acme', implementationId: tool.implementationId, resource: 'read' };

test('a revoked key, a rollback and removed access hold at once in another process', async () => {
  await using other = await joinTenon(installation, ['api']);
  const key = await tenon.owner.issueKey({ tenantId: 'acme', role: 'execute' });
  const run = () => other.client(key.token).use('tools').run(read);
  const { revision } = await testAndPublish(tool);
  expect(await run()).toMatchObject({ version: 2 });
  await tool.tools.authoring.rollback({ ...tool.target, version: 1, expectedRevision: revision });
  expect(await run()).toMatchObject({ version: 1 });
  await tenon.owner.revokeKey({ id: key.id });
  await expect(run()).rejects.toMatchObject({ code: 'UNAUTHORIZED' });

  const turns = turnsAt(other, agentId);
  await turns.create({ input: 'Hello', tenant_id: 'leaving' });
  await tenon.owner.agents.assign({ agentId, tenantId: 'leaving', access: 'off' });
  expect(await turns.refusal({ input: 'Hello', tenant_id: 'leaving' })).toMatchObject({ status: 403 });
});

test("each of a host's addresses has time for a distant handshake with one lost packet", () => {
  expect(getDefaultAutoSelectFamilyAttemptTimeout()).toBe(2000);
});

test('an API process starts and serves runs with no Temporal, and drains on SIGTERM', async ({
  onTestFinished,
}) => {
  const alone = await spawnTenon('api', { ...installation, TEMPORAL_ADDRESS: '127.0.0.1:1' });
  onTestFinished(() => (agent.reset(), alone.kill()));
  const [arrived, released] = [Promise.withResolvers<void>(), Promise.withResolvers<object>()];
  api.answer = () => (arrived.resolve(), released.promise);
  const running = alone.owner.use('tools').run({ ...read, resource: 'write' });
  await arrived.promise;
  const exited = alone.kill('SIGTERM');
  await expect
    .poll(() =>
      fetch(`${alone.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    )
    .toBe(false);
  released.resolve({ saved: true });
  expect([await running, await exited]).toMatchObject([{ output: { saved: true } }, 0]);
});

test('a worker whose namespace does not exist says which setting to check', async () => {
  await expect(joinTenon({ ...installation, TEMPORAL_NAMESPACE: 'missing' }, ['worker'])).rejects.toThrow(
    /^Check TEMPORAL_NAMESPACE.*missing was not found/,
  );
});

test('two can migrate at once, and only a newer schema that says it is breaking is refused', async () => {
  const { environment, drop } = await createInstallation();
  const outputs = await Promise.all([cli('migrate', environment), cli('migrate', environment)]);
  expect(outputs.toSorted()).toEqual([
    expect.stringMatching(/^Applied 001-/),
    'The database is up to date.\n',
  ]);
  {
    await using running = await joinTenon(environment, ['api']);
    await sql`insert into migrations values ('998-added.sql', false)`.execute(running.services.db);
    expect(await cli('migrate', environment)).toContain('up to date');
    await sql`insert into migrations values ('999-changed.sql', true)`.execute(running.services.db);
    await expect(cli('migrate', environment)).rejects.toThrow('A newer Tenon has changed this database');
  }
  await drop();
});

test('a dump and the master key restore tools, secrets and conversations, with no Temporal history', async () => {
  const { conversation_id } = await agent.create({ input: 'Remember the blue door' });
  const { TENON_MASTER_KEY, TENON_OWNER_KEY, DATABASE_URL } = installation;
  const { environment, drop } = await createInstallation({
    ...agent.settings,
    TENON_MASTER_KEY,
    TENON_OWNER_KEY,
  });
  const restore = 'pg_dump --format=custom "$0" | pg_restore --exit-on-error --no-owner --dbname "$1"';
  await exec('bash', ['-o', 'pipefail', '-c', restore, DATABASE_URL!, environment.DATABASE_URL!]);
  {
    await using restored = await joinTenon(environment);
    expect(textOf(await turnsAt(restored, agentId).create({ input: 'use read', conversation_id }))).toContain(
      '"did":"read"',
    );
    expect(agent.model.requests.at(-1)!.raw).toContain('blue door');
    expect(api.requests.at(-1)!.headers.authorization).toBe(`Bearer ${API_SECRET}`);
  }
  await drop();
});

test('the master key rotates under a running process, and a wrong one stops the start', async () => {
  const after = { ...installation, TENON_MASTER_KEY: newToken('master') };
  await expect(startProcess(after, ['api'])).rejects.toThrow('The master key does not open this database');
  const during = { ...after, TENON_PREVIOUS_MASTER_KEY: installation.TENON_MASTER_KEY };
  await using running = await joinTenon(during, ['api']);
  await cli('rotate-master-key', during);
  await expect(startProcess(installation, ['api'])).rejects.toThrow(
    'The master key does not open this database',
  );

  await using later = await joinTenon(after, ['api']);
  await later.owner.use('tools').run(read);
  expect(api.requests.at(-1)!.headers.authorization).toBe(`Bearer ${API_SECRET}`);
  await later.owner
    .use('tools')
    .authoring.replaceSecret({ ...tool.target, secrets: { apiKey: 'under-the-new-key' } });
  await running.owner.use('tools').run(read);
  expect(api.requests.at(-1)!.headers.authorization).toBe('Bearer under-the-new-key');
  expect((await later.owner.request('reports/audit', { search: 'master-key' })).items).toMatchObject([
    { action: 'master-key.rotated', actor: { kind: 'operator' } },
  ]);
});
