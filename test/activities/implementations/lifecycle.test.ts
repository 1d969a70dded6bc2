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
