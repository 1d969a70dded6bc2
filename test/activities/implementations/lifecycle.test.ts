import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import type { Artifact } from '../../../sdk/index.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { historyText } from '../../support/histories.ts';
import { startTenon } from '../../support/stack.ts';
import {
  API_HOST,
  API_SECRET,
  artifactOf,
  computationOf,
  createDraft,
  everyCapability,
  publishTool,
  resourceOf,
  testAndPublish,
} from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';

const upstream = await startUpstream([API_HOST]);
const tenon = await startTenon({ TENON_TENANT_ROUTES: upstream.routes });
const { owner, services } = tenon;
afterAll(() => Promise.all([tenon.stop(), upstream.close()]));
beforeEach(() => void (upstream.answer = () => ({ price: 5 })));

const lastKey = () => upstream.requests.at(-1)!.headers.authorization;
const code = (code: string) => ({ code });

/** Holds the API's answers until released. */
function holdAnswers(answer: (response: { statusCode: number }) => unknown = () => ({})) {
  const [arrived, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  upstream.answer = async (_request, response) => {
    arrived.resolve();
    await released.promise;
    return answer(response);
  };
  return { arrived: arrived.promise, release: released.resolve };
}

describe('setup', () => {
  test('a draft cannot be tested until it has its values and an approval', async () => {
    await owner.define({ key: 'tools', capabilities: everyCapability });
    const { authoring } = owner.use('tools');
    const { implementationId } = await authoring.submit({ tenantId: 'acme', artifact: artifactOf() });
    const target = { tenantId: 'acme', implementationId: implementationId! };
    await expect(authoring.test({ ...target, expectedRevision: 1, resource: 'read' })).rejects.toMatchObject(
      code('SETUP_REQUIRED'),
    );
    const draft = await authoring.setup({ ...target, expectedRevision: 1, secrets: { apiKey: API_SECRET } });
    expect(draft.setup).toMatchObject({
      secrets: { apiKey: true },
      permissionsApproved: false,
      ready: false,
    });
    await expect(authoring.test({ ...target, expectedRevision: 2, resource: 'read' })).rejects.toMatchObject(
      code('PERMISSION_REVIEW_REQUIRED'),
    );
    await expect(
      authoring.setup({ ...target, expectedRevision: 1, approvePermissions: true }),
    ).rejects.toMatchObject(code('REVISION_CONFLICT'));
  });

  const field = artifactOf().setupSchema![0]!;
  test.each<[string, Partial<Artifact>, boolean, boolean]>([
    ['code', { code: 'export default () => 1' }, true, true],
    ['hosts', { network: { allowedHosts: [API_HOST, 'other.example.test'] } }, false, true],
    ['usage', { setupSchema: [{ ...field, usage: 'signing' } as never] }, false, true],
    ['a read-only mark', { resources: [resourceOf('read'), resourceOf('write')] }, false, true],
    [
      'the type of a field',
      { setupSchema: [{ key: 'apiKey', label: 'Key', type: 'string', required: true }] },
      false,
      false,
    ],
  ])(
    'after an edit of %s, approved is %s and the secret is kept: %s',
    async (_what, changes, approved, kept) => {
      const { tools, target } = await createDraft(owner);
      const edited = await tools.authoring.submit({ ...target, artifact: artifactOf(changes) });
      expect(edited.draft!.setup.permissionsApproved).toBe(approved);
      const restored = await tools.authoring.submit({ ...target, artifact: artifactOf() });
      expect(restored.draft!.setup.secrets.apiKey).toBe(kept);
    },
  );

  test('a changed subdomain needs review, and must be one DNS label', async () => {
    const host = '{site}.example.test';
    const setupSchema = [{ key: 'site', label: 'Site', type: 'string' as const, required: true }];
    const artifact = artifactOf({ network: { allowedHosts: [host] }, setupSchema });
    const { tools, target, draft } = await createDraft(owner, { artifact, config: { site: 'API' } });
    expect(draft.setup).toMatchObject({ ready: true, permissions: { hosts: [API_HOST] } });
    const save = (site: string) =>
      tools.authoring.setup({ ...target, expectedRevision: 2, config: { site } });
    await expect(save('evil.test/')).rejects.toMatchObject({
      code: 'INVALID_SETUP',
      issues: [{ path: 'config.site' }],
    });
    await expect(save(API_SECRET.slice(0, 6))).resolves.toMatchObject({
      setup: { permissionsApproved: false },
    });
  });

  test('a link allows one save, survives a refused one, and shows in Temporal without the secret', async () => {
    const { tools, target } = await createDraft(owner);
    const link = await tools.authoring.setupLink(target);
    const token = new URL(link.url).hash.slice(1);
    expect((await tenon.post('setup-page/save', { config: { apiKey: 'x' } }, token)).status).toBe(400);
    expect((await tenon.post('draft', target, token)).status).toBe(403);
    const values = { secrets: { apiKey: 'entered-in-the-page' }, approvePermissions: true };
    const saves = await Promise.all([1, 2, 3].map(() => tenon.post('setup-page/save', values, token)));
    expect(saves.map(({ status }) => status).toSorted()).toEqual([200, 401, 401]);

    expect(await services.temporal.workflow.getHandle(link.id).result()).toBe('saved');
    await testAndPublish({ tools, target });
    expect(lastKey()).toBe('Bearer entered-in-the-page');
    const jobs = await services.db
      .selectFrom('draftJobs')
      .select('id')
      .where('implementationId', '=', target.implementationId)
      .execute();
    expect(jobs).toHaveLength(3);
    expect(await historyText(services, [link.id, ...jobs.map(({ id }) => id)])).not.toMatch(
      new RegExp(`entered-in-the-page|${token}`),
    );
    expect(await tablesHolding(services.db, 'entered-in-the-page')).toEqual([]);
  });

  test('a link dies with its revision, and at its time even if no worker says so', async () => {
    const { tools, target } = await createDraft(owner);
    const read = ({ url }: { url: string }) => tenon.post('setup-page/read', {}, new URL(url).hash.slice(1));
    const [stale, late] = [await tools.authoring.setupLink(target), await tools.authoring.setupLink(target)];
    await services.db
      .updateTable('tokens')
      .set({ expiresAt: new Date(0) })
      .where('id', '=', late.id)
      .execute();
    expect([(await read(stale)).status, (await read(late)).status]).toEqual([200, 401]);
    await tools.authoring.submit({ ...target, artifact: artifactOf() });
    expect((await read(stale)).body).toMatchObject({ error: code('REVISION_CONFLICT') });
  });
});

describe('test and publish', () => {
  test('every resource must pass its latest test at this revision', async () => {
    const { tools, target, expectedRevision } = await createDraft(owner);
    const at = { ...target, expectedRevision };
    await tools.authoring.test({ ...at, resource: 'read' });
    await expect(tools.authoring.publish(at)).rejects.toMatchObject({
      code: 'TESTS_REQUIRED',
      issues: [{ path: 'write', code: 'untested' }],
    });
    await tools.authoring.test({ ...at, resource: 'write' });
    expect(await tools.authoring.test({ ...at, resource: 'read', expected: { price: 6 } })).toMatchObject({
      ok: false,
      error: { code: 'EXPECTATION_FAILED', issues: [{ path: '/price', message: 'expected 6, got 5' }] },
    });
    await expect(tools.authoring.publish(at)).rejects.toMatchObject({
      issues: [{ path: 'read', code: 'failed' }],
    });
    await tools.authoring.test({ ...at, resource: 'read', expected: { price: 5 } });
    expect(await tools.authoring.publish(at)).toMatchObject({ version: 1, revision: expectedRevision + 1 });
    await expect(tools.authoring.publish(at)).rejects.toMatchObject(code('REVISION_CONFLICT'));
    await expect(
      tools.authoring.publish({ ...at, expectedRevision: expectedRevision + 1 }),
    ).rejects.toMatchObject(code('TESTS_REQUIRED'));
  });

  test.each([
    [200, 'fulfilled'],
    [500, 'rejected'],
  ])('publish waits for a test in flight, and when that gets %i it is %s', async (status, settled) => {
    const { tools, target, expectedRevision } = await createDraft(owner, {
      artifact: artifactOf({ resources: [resourceOf('read')] }),
    });
    const at = { ...target, expectedRevision };
    await tools.authoring.test(at);
    const { arrived, release } = holdAnswers((response) => ((response.statusCode = status), {}));
    const testing = tools.authoring.test(at);
    await arrived;
    const publishing = Promise.allSettled([tools.authoring.publish(at)]);
    const waiting = services.db
      .selectFrom('draftJobs')
      .select('status')
      .where('implementationId', '=', target.implementationId)
      .where('resource', 'is', null);
    await expect.poll(() => waiting.executeTakeFirst()).toEqual({ status: 'running' });
    release();
    await testing;
    expect(await publishing).toMatchObject([{ status: settled }]);
  });

  test('guidance and assertions are checked by the service', async () => {
    const resource = resourceOf('compute', {
      inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
      testing: {
        userInputs: [{ path: '/id', instructions: 'Copy an id.' }],
        assertions: [{ path: '/id', equalsInput: '/id' }],
      },
    });
    const artifact = computationOf('export default () => ({ id: "7" })', { resources: [resource] });
    const { tools, target, expectedRevision } = await createDraft(owner, { artifact });
    const run = (id: string) => tools.authoring.test({ ...target, expectedRevision, input: { id } });
    expect(await run(' ')).toMatchObject({ error: { code: 'INVALID_INPUT', issues: [{ path: '/id' }] } });
    expect(await run('8')).toMatchObject({
      error: { code: 'EXPECTATION_FAILED', issues: [{ code: 'assertion' }] },
    });
    expect(await run('7')).toMatchObject({ ok: true, mode: 'test', revision: expectedRevision });
  });

  test('a write may pass by an acknowledged preview, only where the extension allows it', async () => {
    const plain = await createDraft(owner);
    const preview = { expectedRevision: 2, resource: 'write', input: { id: 1 }, preview: true };
    await expect(plain.tools.authoring.test({ ...plain.target, ...preview })).rejects.toMatchObject(
      code('FORBIDDEN'),
    );

    await owner.define({ key: 'careful', capabilities: everyCapability, allowWritePreview: true });
    const { authoring } = owner.use('careful');
    const artifact = artifactOf({ extensionKey: 'careful', resources: [resourceOf('write')] });
    const target = {
      tenantId: 'acme',
      implementationId: (await authoring.submit({ tenantId: 'acme', artifact })).implementationId!,
    };
    await authoring.setup({
      ...target,
      expectedRevision: 1,
      secrets: { apiKey: API_SECRET },
      approvePermissions: true,
    });
    const sent = upstream.requests.length;
    expect(await authoring.test({ ...target, ...preview })).toMatchObject({
      preview: { method: 'POST', body: '{"id":1}' },
    });
    await expect(authoring.publish({ ...target, expectedRevision: 2 })).rejects.toMatchObject({
      issues: [code('previewed')],
    });
    await authoring.acknowledgePreview({ ...target, expectedRevision: 2, resource: 'write' });
    expect(await authoring.publish({ ...target, expectedRevision: 2 })).toMatchObject({ version: 1 });
    expect(upstream.requests).toHaveLength(sent);
    expect(await tablesHolding(services.db, 'preview.acknowledged')).toEqual(['audit_records']);
  });

  test('a connection test is recorded and unlocks nothing', async () => {
    const credentials = [
      { credential: 'apiKey', in: 'header' as const, name: 'Authorization', prefix: 'Bearer ' },
    ];
    const connectionTest = { kind: 'request' as const, url: `https://${API_HOST}/me`, credentials };
    const { tools, target, expectedRevision } = await createDraft(owner, {
      artifact: artifactOf({ implementationPlan: { connectionTest } }),
    });
    expect(await tools.authoring.testConnection({ ...target, expectedRevision })).toMatchObject({
      ok: true,
      output: null,
      mode: 'connection',
    });
    expect(lastKey()).toBe(`Bearer ${API_SECRET}`);
    expect(await tools.authoring.executions(target)).toMatchObject([{ mode: 'connection', ok: true }]);
    await expect(tools.authoring.publish({ ...target, expectedRevision })).rejects.toMatchObject(
      code('TESTS_REQUIRED'),
    );
    await expect(tools.authoring.testConnection((await createDraft(owner)).target)).rejects.toMatchObject(
      code('CONNECTION_TEST_UNAVAILABLE'),
    );
  });

  test('a test whose workflow is terminated is settled', async () => {
    const { tools, target, expectedRevision } = await createDraft(owner);
    const { arrived, release } = holdAnswers();
    const testing = tools.authoring
      .test({ ...target, expectedRevision, resource: 'read' })
      .catch((error) => error);
    await arrived;
    const [{ testId }] = (await tools.authoring.draft(target)).tests;
    await services.temporal.workflow.getHandle(testId).terminate();
    await services.db
      .updateTable('draftJobs')
      .set({ startedAt: new Date(0) })
      .where('id', '=', testId)
      .execute();
    const [{ sweep }, { sweeps }] = [
      await import('../../../infra/temporal/sweeper.ts'),
      await import('../../../workers/registry.ts'),
    ];
    await sweep(services, sweeps);
    expect(await testing).toMatchObject(code('UNAVAILABLE'));
    release();
  });
});

describe('published versions', () => {
  test('a version keeps its code and secrets while the draft moves on, and can be rolled back to', async () => {
    const { tools, target, expectedRevision } = await publishTool(owner);
    const run = (version?: number) => tools.run({ ...target, tenantId: 'acme', resource: 'read', version });
    await tools.authoring.setup({ ...target, expectedRevision, secrets: { apiKey: 'second-secret' } });
    expect(await run(1)).toMatchObject({ ok: true, output: { price: 5 }, version: 1, httpCalls: 1 });
    expect(lastKey()).toBe(`Bearer ${API_SECRET}`);

    const { revision } = await testAndPublish({ tools, target });
    await expect(run(1)).rejects.toMatchObject(code('VERSION_CONFLICT'));
    await run();
    expect(lastKey()).toBe('Bearer second-secret');
    await tools.authoring.rollback({ ...target, version: 1, expectedRevision: revision });
    expect(await run()).toMatchObject({ version: 1 });
    expect(lastKey()).toBe(`Bearer ${API_SECRET}`);
    expect(await tools.authoring.versions(target)).toMatchObject([
      { version: 2, current: false },
      { version: 1, current: true },
    ]);
    expect(await testAndPublish({ tools, target })).toMatchObject({ version: 3 });
  });

  test('a replaced secret does not come back with a rollback or the next publication', async () => {
    const { tools, target } = await publishTool(owner);
    await testAndPublish({ tools, target });
    const run = () => tools.run({ ...target, tenantId: 'acme', resource: 'read' });
    await run();
    const { versions, revision } = await tools.authoring.replaceSecret({
      ...target,
      secrets: { apiKey: 'fresh-secret' },
    });
    expect(versions).toEqual([2, 1]);
    const before = upstream.requests.length;
    await run();
    await tools.authoring.rollback({ ...target, version: 1, expectedRevision: revision });
    await run();
    await testAndPublish({ tools, target });
    expect(new Set(upstream.requests.slice(before).map(({ headers }) => headers.authorization))).toEqual(
      new Set(['Bearer fresh-secret']),
    );
  });

  test('list and run know only what is published and enabled', async () => {
    const [drafted, { tools, target }] = [
      await createDraft(owner, { tenantId: 'lister' }),
      await publishTool(owner, { tenantId: 'lister' }),
    ];
    const runtime = tenon
      .client((await owner.issueKey({ tenantId: 'lister', role: 'execute' })).token)
      .use('tools');
    const run = ({ implementationId } = target) =>
      runtime.run({ tenantId: 'lister', implementationId, resource: 'read' });
    expect(await runtime.list()).toMatchObject([
      { id: target.implementationId, version: 1, resources: [{ key: 'read' }, { key: 'write' }] },
    ]);
    expect(JSON.stringify(await runtime.get(target))).not.toContain('export default');
    await expect(runtime.list({ drafts: true })).rejects.toMatchObject(code('FORBIDDEN'));
    expect(await tools.list({ tenantId: 'lister', drafts: true })).toHaveLength(2);
    await expect(run(drafted.target)).rejects.toMatchObject(code('NOT_PUBLISHED'));

    await tools.authoring.disable(target);
    expect(await runtime.list()).toEqual([]);
    await expect(run()).rejects.toMatchObject(code('IMPLEMENTATION_DISABLED'));
    await tools.authoring.enable(target);
    expect(await run()).toMatchObject({ ok: true });
    await tools.authoring.delete(target);
    await expect(run()).rejects.toMatchObject(code('NOT_FOUND'));
  });

  test('a rule has fixed schemas and runs without naming its resource, losing no digit or character', async () => {
    const schema = {
      type: 'object' as const,
      properties: { id: { type: 'integer' as const }, note: { type: 'string' as const } },
    };
    await owner.define({ key: 'discount', usage: 'rule', inputSchema: schema, outputSchema: schema });
    const tools = owner.use('discount');
    const resources = [resourceOf('decide', { type: 'rule', inputSchema: schema, outputSchema: schema })];
    const artifact = computationOf('export default (input) => input', {
      extensionKey: 'discount',
      capabilities: {},
      resources,
    });
    const target = {
      tenantId: 'acme',
      implementationId: (await tools.authoring.submit({ tenantId: 'acme', artifact })).implementationId!,
    };
    const input = { id: 2n ** 63n + 1n, note: 'nul \0 and lone \ud800' };
    await testAndPublish({ tools, target }, { inputs: { decide: input } });
    for (const _repeat of [1, 2])
      expect(await tools.run({ ...target, input, idempotencyKey: 'k' })).toMatchObject({ output: input });
    expect(await tools.run({ ...target, input: { id: 'x' } })).toMatchObject({
      error: { code: 'INVALID_INPUT', issues: [{ path: '/id' }] },
    });
  });
});

describe('idempotency keys', () => {
  test('repeats send one write and get one result, even after the tool is disabled', async () => {
    const { tools, target } = await publishTool(owner);
    const run = (input: object) =>
      tools.run({ ...target, tenantId: 'acme', resource: 'write', input, idempotencyKey: 'order-1' });
    const before = upstream.requests.length;
    const results = await Promise.all([run({ a: 1, b: 2 }), run({ b: 2, a: 1 }), run({ a: 1, b: 2 })]);
    await tools.authoring.disable(target);
    expect([...results, await run({ a: 1, b: 2 })]).toEqual(Array(4).fill(results[0]));
    expect(upstream.requests.length - before).toBe(1);
    await expect(run({ a: 2 })).rejects.toMatchObject(code('IDEMPOTENCY_CONFLICT'));
  });

  test('a write whose reply is lost is unknown, in the result and the history, and is not sent again', async () => {
    const { tools, target } = await publishTool(owner);
    upstream.answer = (_request, response) => void response.destroy();
    const before = upstream.requests.length;
    for (const _repeat of [1, 2]) {
      const result = await tools.run({
        ...target,
        tenantId: 'acme',
        resource: 'write',
        idempotencyKey: 'lost',
      });
      expect(result).toMatchObject({ ok: false, error: code('OUTCOME_UNKNOWN') });
    }
    expect(upstream.requests.length - before).toBe(1);
    expect(await tools.authoring.executions({ ...target, limit: 1 })).toMatchObject([
      { mode: 'run', state: 'unknown', resource: 'write' },
    ]);
  });
});
