import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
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
const tenon = await startTenon({ TENON_ACCOUNT_ROUTES: upstream.routes });
const { owner } = tenon;
afterAll(() => Promise.all([tenon.stop(), upstream.close()]));
await owner.define({ key: 'tools', capabilities: everyCapability });
const tools = owner.use('tools');
const { authoring } = tools;
const pastedKey = ['sk', 'live', '4eC39HqLyjWDarjtT1zdp7dc'].join('_');

describe('validation', () => {
  const field = artifactOf().setupSchema![0]!;
  const withResource = (changes: object) => ({ resources: [resourceOf('read', changes)] });
  const exchange = {
    key: 'login',
    url: `https://${API_HOST}/token`,
    tokenPath: '/token',
    tokenHosts: [API_HOST],
  };
  test.each<[object, string]>([
    [{ format: 'tenon/v9' }, 'format'],
    [{ extensionKey: 'other' }, 'extensionKey'],
    [{ capabilities: { ...everyCapability, secrets: false } }, 'capabilities.secrets'],
    [{ resources: [resourceOf('a'), resourceOf('a')] }, 'resources[1].key'],
    [{ resources: Array.from({ length: 11 }, (_, index) => resourceOf(`t${index}`)) }, 'resources'],
    [withResource({ type: 'rule' }), 'resources[0].type'],
    [withResource({ inputSchema: { type: 'string', pattern: 'a' } }), 'resources[0].inputSchema.pattern'],
    [withResource({ testing: { exampleInput: 5 } }), 'resources[0].testing.exampleInput'],
    [
      withResource({ testing: { userInputs: [{ path: '/nope', instructions: 'x' }] } }),
      'resources[0].testing.userInputs[0].path',
    ],
    [{ network: { allowedHosts: ['*.example.test'] } }, 'network.allowedHosts[0]'],
    [{ network: { allowedHosts: [API_HOST, '{site}.example.test'] } }, 'network.allowedHosts[1]'],
    [{ setupSchema: [{ ...field, hosts: ['other.example.test'] }] }, 'setupSchema[0].hosts'],
    [{ setupSchema: [{ ...field, type: 'delegated' }] }, 'setupSchema[0].type'],
    [
      { tokenExchanges: [{ ...exchange, url: `https://${API_HOST}@other.example.test/` }] },
      'tokenExchanges[0].url',
    ],
    [
      { tokenExchanges: [{ ...exchange, credentials: [{ credential: 'apiKey', in: 'body', name: '/k' }] }] },
      'tokenExchanges[0].credentials[0].credential',
    ],
    [{ code: 'export default (' }, 'code'],
    [{ code: 'import fs from "node:fs"; export default () => fs' }, 'code'],
    [{ code: `export default () => '${pastedKey}'` }, 'code'],
  ])('refuses %j at %s', async (changes, path) => {
    const { validation, draft } = await authoring.submit({
      tenantId: 'refused',
      artifact: artifactOf(changes),
    });
    expect(validation).toMatchObject({
      valid: false,
      code: 'INVALID_ARTIFACT',
      issues: [{ path: `artifact.${path}` }],
    });
    expect(JSON.stringify(validation)).not.toContain(pastedKey);
    expect([draft, await tools.list({ tenantId: 'refused', drafts: true })]).toEqual([null, []]);
  });

  test("a tenant's stored secret is refused in its own content, and says nothing to another tenant", async () => {
    const { target } = await createDraft(owner, { tenantId: 'keeper' });
    const artifact = artifactOf({ resources: [resourceOf('read', { description: `Use ${API_SECRET}` })] });
    expect(await authoring.submit({ ...target, artifact })).toMatchObject({
      validation: { valid: false },
      draft: { revision: 2 },
    });
    await expect(authoring.create({ tenantId: 'keeper', documentation: [API_SECRET] })).rejects.toMatchObject(
      { code: 'SECRET_IN_CONTENT' },
    );
    expect((await authoring.submit({ tenantId: 'guesser', artifact })).validation.valid).toBe(true);
  });
});

test('an external session keeps its conversation and draft, and checks the plan', async () => {
  const session = await authoring.create({
    tenantId: 'acme',
    mode: 'external',
    documentation: ['Send the key\n  as a bearer token.'],
  });
  await session.prompt('Make two tools');
  const planned = (quote: string, plan = {}) =>
    artifactOf({
      implementationPlan: {
        authentication: { type: 'bearer', evidence: [{ source: 'documentation', index: 0, quote }] },
        ...plan,
      },
    });
  expect((await session.submit(planned('Use Basic'))).validation).toMatchObject({
    code: 'PLAN_EVIDENCE_INVALID',
  });
  const { implementationId } = await session.submit(planned('the key as a bearer'));
  expect((await session.submit(planned('the key', { setupSchema: [] }))).validation).toMatchObject({
    code: 'PLAN_MISMATCH',
  });

  const resumed = await authoring.resume({ tenantId: 'acme', sessionId: session.id });
  expect(resumed.state).toMatchObject({
    implementationId,
    draft: { revision: 1 },
    messages: [{ role: 'user', content: 'Make two tools' }],
  });
  await expect(resumed.prompt(`My key is ${pastedKey}`)).rejects.toMatchObject({ code: 'SECRET_IN_CONTENT' });
  await resumed.submit(artifactOf());
  await expect(session.submit(artifactOf())).rejects.toMatchObject({ code: 'REVISION_CONFLICT' });
  expect(await authoring.context()).toMatchObject({
    contract: { key: 'tools' },
    implementationSchema: { type: 'object' },
  });
});

test("a session's next artifact conflicts with another's edit, and not with setup", async () => {
  const session = await authoring.create({ tenantId: 'acme', mode: 'external' });
  const other = await authoring.resume({ tenantId: 'acme', sessionId: session.id });
  const { implementationId } = await session.submit(artifactOf());
  await expect(other.submit(artifactOf())).rejects.toMatchObject({ code: 'REVISION_CONFLICT' });
  await authoring.setup({
    tenantId: 'acme',
    implementationId,
    expectedRevision: 1,
    approvePermissions: true,
  });
  const { draft } = await session.submit(artifactOf({ metadata: { name: 'Renamed' } }));
  expect(draft).toMatchObject({ revision: 3, metadata: { name: 'Renamed' } });
});

test('edits, tests and publications that race never publish code that did not pass', async () => {
  const step = fc.oneof(fc.constantFrom('test', 'publish'), fc.constantFrom('edit good', 'edit bad'));
  const version = (body: string) => computationOf(`export default () => { ${body} }`);
  const race = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
    const { target, expectedRevision } = await createDraft(owner, { artifact: version('return 0') });
    await authoring.test({ ...target, expectedRevision });
    const attempts = steps.flatMap((name, index) =>
      [0, 1].map((ahead) => {
        const at = { ...target, expectedRevision: expectedRevision + ahead };
        if (name === 'test' || name === 'publish') return authoring[name](at);
        return authoring.submit({
          ...at,
          artifact: version(name === 'edit good' ? `return ${index + 1}` : 'throw new Error("bad")'),
        });
      }),
    );
    const settled = await Promise.allSettled(attempts);
    const refusals = settled.flatMap((result) => (result.status === 'rejected' ? [result.reason.code] : []));
    expect(refusals.filter((code) => !['REVISION_CONFLICT', 'TESTS_REQUIRED'].includes(code))).toEqual([]);
    const outputs = settled.flatMap((result) =>
      result.status === 'fulfilled' && 'output' in result.value ? [result.value.output] : [],
    );
    for (const { version: number } of await authoring.versions(target)) {
      const { artifact } = await authoring.version({ ...target, version: number });
      expect([0, ...outputs].map((output) => version(`return ${output}`).code)).toContain(artifact.code);
    }
  });
  await fc.assert(race, { seed: 11, numRuns: 8 });
});

describe('shared implementations', () => {
  const lastKey = () => upstream.requests.at(-1)!.headers.authorization;
  const connect = (tenantId: string, implementationId: string) =>
    tools.connections.setup({
      tenantId,
      implementationId,
      secrets: { apiKey: `key-of-${tenantId}` },
      approvePermissions: true,
    });

  test("each tenant runs with its own connection, never the account's test values", async () => {
    const { implementationId } = await publishTool(owner, { tenantId: null });
    const run = (tenantId: string) => tools.run({ tenantId, implementationId, resource: 'read' });
    await expect(run('one')).rejects.toMatchObject({ code: 'SETUP_REQUIRED' });
    expect(await tools.list({ tenantId: 'one' })).toEqual([]);
    await connect('one', implementationId);
    const link = await authoring.setupLink({ tenantId: 'two', implementationId });
    await tenon.post(
      'setup-page/save',
      { secrets: { apiKey: 'key-of-two' }, approvePermissions: true },
      new URL(link.url).hash.slice(1),
    );
    for (const tenantId of ['one', 'two', 'one']) {
      await run(tenantId);
      expect(lastKey()).toBe(`Bearer key-of-${tenantId}`);
    }
    expect(await tools.list({ tenantId: 'one' })).toMatchObject([{ implementationId, shared: true }]);
    expect(await authoring.executions({ tenantId: 'two', implementationId })).toHaveLength(1);
    await expect(authoring.draft({ tenantId: 'one', implementationId })).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
    await tools.connections.delete({ tenantId: 'one', implementationId });
    await expect(run('one')).rejects.toMatchObject({ code: 'SETUP_REQUIRED' });
  });

  test('an update reaches every tenant, and asks again only if it wants more', async () => {
    const { target, implementationId } = await publishTool(owner, { tenantId: null });
    const { revision: seen } = await connect('three', implementationId);
    const update = async (changes: object) => {
      const { draft } = await authoring.submit({ ...target, artifact: artifactOf(changes) });
      await authoring.setup({ ...target, expectedRevision: draft!.revision, approvePermissions: true });
      await testAndPublish({ tools, target });
      return tools.run({ tenantId: 'three', implementationId, resource: 'read' });
    };
    expect(await update({ resources: [resourceOf('read', { readOnly: true })] })).toMatchObject({
      ok: true,
      version: 2,
    });
    await expect(update({ resources: [resourceOf('read')] })).rejects.toMatchObject({
      code: 'PERMISSION_REVIEW_REQUIRED',
    });
    const approval = { tenantId: 'three', implementationId, approvePermissions: true };
    await expect(tools.connections.setup({ ...approval, expectedRevision: seen })).rejects.toMatchObject({
      code: 'REVISION_CONFLICT',
    });
    expect(await tools.connections.setup(approval)).toMatchObject({ connected: true });
  });

  test("the account's own fields and the user's token need no connection", async () => {
    const field = artifactOf().setupSchema![0]!;
    const run = async (changes: object, delegatedToken?: string) => {
      const artifact = artifactOf({ setupSchema: [{ ...field, ...changes }] });
      const { implementationId } = await publishTool(owner, {
        tenantId: null,
        artifact,
        delegatedToken: 'of-the-tester',
      });
      await tools.run({ tenantId: 'newcomer', implementationId, resource: 'read' }, { delegatedToken });
      return lastKey();
    };
    expect(await run({ providedBy: 'account' })).toBe(`Bearer ${API_SECRET}`);
    expect(await run({ type: 'delegated' }, 'of-the-user')).toBe('Bearer of-the-user');
  });
});
