import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listUsableAgents } from '../../../activities/agents/admission.ts';
import { checkBudget } from '../../../activities/agents/budgets.ts';
import { readDefinition } from '../../../activities/agents/definitions.ts';
import { identify } from '../../../activities/agents/identity.ts';
import type { Claims } from '../../../activities/agents/types.ts';
import { recordUsage } from '../../../activities/agents/usage.ts';
import { publishAgent, userToken } from '../../support/agents.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { admitWith, codeOf } from '../../support/toolbox.ts';
import { startTenon, type TestTenon } from '../../support/stack.ts';

let tenon: TestTenon;
let agentId: string;
const ada = { id: 'ada', email: 'ada@acme.test' };

beforeAll(async () => {
  tenon = await startTenon({}, ['api']);
  await tenon.owner.tenants.save({ tenantId: 'acme', domain: 'acme.example.com', authId: 'org_1' });
  await tenon.owner.tenants.save({ tenantId: 'globex', domain: 'globex.example.com' });
  agentId = await publishAgent(tenon.owner, { name: 'Help', allowedOrigins: ['https://App.example.com/'] });
});
afterAll(() => tenon.stop());

const enter = (token: string, claims: Partial<Claims> = {}, headers: Record<string, string> = {}) =>
  admitWith(tenon, token, { agentId, header: (name) => headers[name], ...claims });
const asServer = (claims: Partial<Claims> = {}) => enter(tenon.ownerKey, { tenantId: 'acme', ...claims });

describe('revisions', () => {
  test('turns use the published revision, through saves, publishes and a rollback', async () => {
    const { agents } = tenon.owner;
    const agent = { agentId: 'lifecycle' };
    const current = async () =>
      (await readDefinition(tenon.services, (await asServer(agent)).turn)).instructions;

    expect(await agents.save({ ...agent, instructions: 'one' })).toMatchObject({ revision: 1 });
    expect(await agents.save({ instructions: 'one', ...agent, actions: [] })).toMatchObject({ revision: 1 });
    expect(await codeOf(current())).toBe('NOT_PUBLISHED');
    await agents.publish({ ...agent, expectedRevision: 1 });
    expect(await codeOf(current())).toBe('ACCESS_DENIED');
    await agents.assign({ ...agent, tenantId: 'acme', access: 'all' });

    await agents.save({ ...agent, instructions: 'two' });
    await agents.save({ ...agent, instructions: 'three' });
    expect(await current()).toBe('one');
    expect(await codeOf(agents.publish({ ...agent, expectedRevision: 2 }))).toBe('REVISION_CONFLICT');
    expect(await codeOf(agents.save({ ...agent, instructions: 'x', expectedRevision: 2 }))).toBe(
      'REVISION_CONFLICT',
    );
    await agents.publish({ ...agent, expectedRevision: 3 });
    expect(await current()).toBe('three');
    expect(await codeOf(agents.rollback({ ...agent, revision: 2 }))).toBe('NOT_PUBLISHED');
    await agents.rollback({ ...agent, revision: 1 });
    expect(await current()).toBe('one');

    expect(await agents.get(agent)).toMatchObject({
      revision: 3,
      publishedRevision: 1,
      defaultAccess: 'off',
    });
    const first = await agents.revisions({ ...agent, limit: 2 });
    const second = await agents.revisions({ ...agent, cursor: first.nextCursor! });
    expect([...first.items, ...second.items].map((item) => [item.revision, item.current])).toEqual([
      [3, false],
      [2, false],
      [1, true],
    ]);

    await agents.delete(agent);
    expect(await codeOf(current())).toBe('NOT_FOUND');
    await publishAgent(tenon.owner, { ...agent, instructions: 'again' });
    expect(await current()).toBe('again');
  });

  test('saves that race each get a revision of their own', async () => {
    const saves = [1, 2, 3, 4, 5].map((text) =>
      tenon.owner.agents.save({ agentId: 'raced', instructions: `${text}` }),
    );
    expect((await Promise.all(saves)).map(({ revision }) => revision).toSorted()).toEqual([1, 2, 3, 4, 5]);
  });

  test.each([
    [{ actions: [{ application: 'shop', tool: 'refund' }] }, 'actions[0].tool'],
    [{ actions: [{ implementationId: 'impl_0', resource: 'find' }] }, 'actions[0].resource'],
    [{ actions: [{ application: 'shop', resource: 'find' }] }, 'actions[0]'],
    [{ actions: [{ application: 'shop', tool: 'discoverAvailableActions' }] }, 'actions[0].name'],
    [{ actions: [{ application: 'shop', tool: 'find', name: 'readResultReferences' }] }, 'actions[0].name'],
    [{ tenantTools: ['missing'] }, 'tenantTools[0]'],
    [{ allowedOrigins: ['app.example.com'] }, 'allowedOrigins[0]'],
    [{ allowedOrigins: ['https://*.example.com'] }, 'allowedOrigins[0]'],
  ])('%j is refused at its path, and nothing is saved', async (fields, path) => {
    const reply = await tenon.post('agents/save', { agentId: 'faulty', instructions: '', ...fields });
    expect(reply).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining(`${path}: `) } },
    });
    expect(await codeOf(tenon.owner.agents.get({ agentId: 'faulty' }))).toBe('NOT_FOUND');
  });
});

describe('access', () => {
  test("a tenant's own setting goes before the default, and a list needs a user who is on it", async () => {
    const agent = { agentId: await publishAgent(tenon.owner) };
    const assign = (access: 'off' | string[] | null) =>
      tenon.owner.agents.assign({ ...agent, tenantId: 'acme', access });
    const usable = async (token: string) =>
      (await listUsableAgents(tenon.services, await identify(tenon.services, token))).map(
        (item) => item.agentId,
      );

    await assign('off');
    expect(await codeOf(asServer(agent))).toBe('ACCESS_DENIED');
    expect(await codeOf(asServer({ ...agent, tenantId: 'globex' }))).toBe('admitted');

    expect(await assign([' Ada@Acme.test ', 'ada@acme.test'])).toMatchObject({ access: ['ada@acme.test'] });
    expect(await codeOf(asServer({ ...agent, endUser: ada }))).toBe('admitted');
    expect(await codeOf(asServer({ ...agent, endUser: { id: 'bob', email: 'bob@acme.test' } }))).toBe(
      'ACCESS_DENIED',
    );
    expect(await codeOf(asServer(agent))).toBe('ACCESS_DENIED');
    expect(await usable(await userToken(tenon.owner))).toContain(agent.agentId);
    expect(await usable(await userToken(tenon.owner, { endUser: { id: 'bob' } }))).not.toContain(
      agent.agentId,
    );
    expect((await tenon.owner.agents.assignments(agent)).items).toEqual([
      { tenantId: 'acme', access: [ada.email] },
    ]);

    expect(await assign(null)).toMatchObject({ access: 'all' });
    expect(await codeOf(asServer(agent))).toBe('admitted');
  });

  test('every selector finds the tenant, and all that name one must agree', async () => {
    const select = (headers: Record<string, string>, token = tenon.ownerKey) => enter(token, {}, headers);
    const selectors = {
      'x-tenon-tenant-id': 'acme',
      'organization-domain': 'ACME.example.com',
      'organization-auth-id': 'org_1',
    };
    for (const [name, value] of Object.entries(selectors)) {
      expect((await select({ [name]: value })).turn.tenantId).toBe('acme');
    }
    expect(await codeOf(select({}))).toBe('INVALID_REQUEST');
    expect(await codeOf(select(selectors))).toBe('INVALID_REQUEST');
    expect(await codeOf(select({ 'organization-domain': 'nobody.example.com' }))).toBe('ACCESS_DENIED');

    const { token } = await tenon.owner.issueKey({ role: 'execute', tenantId: 'acme' });
    expect((await select({}, token)).turn.tenantId).toBe('acme');
    expect(await codeOf(select({ 'organization-domain': 'globex.example.com' }, token))).toBe('FORBIDDEN');
    expect(await codeOf(enter(token, { tenantId: 'globex' }))).toBe('FORBIDDEN');
  });

  test("an account key's first turn creates the tenant", async () => {
    await asServer({ tenantId: 'initech' });
    expect((await tenon.owner.tenants.list({ search: 'initech' })).items).toHaveLength(1);
  });
});

describe('minted user tokens', () => {
  test('prove a user whose id is stored nowhere, and cannot claim anything else', async () => {
    const endUser = { id: 'user-marker-71', email: 'Eve@Acme.test' };
    const { id, token } = await tenon.owner.userToken({
      tenantId: 'acme',
      endUser,
      agentId,
      actions: ['find'],
    });
    const { turn, secrets } = await enter(token);
    expect(turn).toMatchObject({
      tenantId: 'acme',
      email: 'eve@acme.test',
      isUserToken: true,
      filter: { actions: ['find'] },
    });
    expect(turn.userHash).toBe((await asServer({ endUser })).turn.userHash);
    expect(secrets).toEqual({ user: { ...endUser, email: 'eve@acme.test' } });
    expect(await tablesHolding(tenon.services.db, endUser.id)).toEqual([]);

    const others = [
      { endUser: ada },
      { endUser: { ...ada, id: endUser.id } },
      { tenantId: 'globex' },
      { agentId: 'lifecycle' },
      { actions: [] },
    ];
    for (const claims of others) expect(await codeOf(enter(token, claims))).toBe('FORBIDDEN');
    await tenon.owner.revokeKey({ id });
    expect(await codeOf(enter(token))).toBe('UNAUTHORIZED');
  });

  test('a claimed email that the token does not prove opens no list', async () => {
    const listed = await publishAgent(tenon.owner, { access: [ada.email] });
    const token = await userToken(tenon.owner, { endUser: { id: 'ada' } });
    expect(await codeOf(enter(token, { agentId: listed, endUser: ada }))).toBe('ACCESS_DENIED');
  });

  test("the host's token is delegated, and Tenon's own never is", async () => {
    const token = await userToken(tenon.owner);
    const delegate = (value: string) => enter(token, {}, { 'x-tenon-delegated-token': value });
    expect((await delegate('host-session')).secrets.delegatedToken).toBe('host-session');
    expect(await codeOf(delegate(token))).toBe('INVALID_REQUEST');
  });

  test('a page gets its answer across origins, and access only from an allowed one', async () => {
    const url = `${tenon.url}/api/agents/access`;
    const headers = {
      authorization: `Bearer ${await userToken(tenon.owner)}`,
      'content-type': 'application/json',
    };
    const check = (origin: string) =>
      fetch(url, { method: 'POST', headers: { ...headers, origin }, body: JSON.stringify({ agentId }) });

    const preflight = await fetch(url, { method: 'OPTIONS', headers: { origin: 'https://app.example.com' } });
    expect(preflight.status).toBe(204);
    expect(preflight.headers.get('access-control-allow-credentials')).toBeNull();
    const allowed = await check('https://app.example.com');
    expect(allowed.headers.get('access-control-allow-origin')).toBe('*');
    expect(await allowed.json()).toEqual({
      allowed: true,
      tenantId: 'acme',
      name: 'Help',
      scope: expect.any(String),
    });
    expect(await (await check('https://other.example.com')).json()).toMatchObject({
      allowed: false,
      code: 'ORIGIN_NOT_ALLOWED',
    });
  });
});

test('usage is metered at every level, and the most specific budget stops only its owner', async () => {
  const { budgets, usage } = tenon.owner;
  const as = (tenantId: string, id: string) => asServer({ tenantId, endUser: { id } });
  const spend = async (tenantId: string, id: string) => {
    const { turn } = await as(tenantId, id);
    await recordUsage(tenon.services, turn, {
      inputTokens: 70,
      cachedInputTokens: 10,
      outputTokens: 30,
      reasoningTokens: 5,
    });
    return turn;
  };
  await Promise.all([spend('acme', 'ada'), spend('acme', 'ada'), spend('globex', 'gus')]);
  const turn = await spend('acme', 'bob');
  expect((await usage()).total).toEqual({
    modelCalls: 4,
    inputTokens: 280,
    cachedInputTokens: 40,
    outputTokens: 120,
    reasoningTokens: 20,
    totalTokens: 400,
  });
  expect((await usage({ groupBy: 'tenant' })).groups).toMatchObject([
    { key: 'acme', totalTokens: 300 },
    { key: 'globex', totalTokens: 100 },
  ]);
  expect((await usage({ tenantId: 'acme', userId: 'ada', groupBy: 'agent' })).groups).toMatchObject([
    { key: agentId, totalTokens: 200 },
  ]);
  const { token } = await tenon.owner.issueKey({ role: 'manage', tenantId: 'globex' });
  expect(await tenon.client(token).usage({ groupBy: 'user' })).toMatchObject({
    total: { totalTokens: 100 },
    groups: [{ modelCalls: 1 }],
  });

  await budgets.set({ scope: 'user', period: 'day', tokens: 200 });
  const refusal = await as('acme', 'ada').catch((error) => error);
  expect(refusal.code).toBe('BUDGET_EXCEEDED');
  expect(refusal.retryAfter).toSatisfy((seconds: number) => seconds > 0 && seconds <= 86_400);
  expect(await codeOf(as('acme', 'bob'))).toBe('admitted');
  expect(await codeOf(asServer())).toBe('admitted');
  await budgets.set({ scope: 'user', period: 'day', tenantId: 'acme', userId: 'ada', tokens: 201 });
  expect(await codeOf(as('acme', 'ada'))).toBe('admitted');

  await budgets.set({ scope: 'tenant', tokens: 300 });
  expect(await codeOf(checkBudget(tenon.services, turn))).toBe('BUDGET_EXCEEDED');
  expect(await codeOf(as('globex', 'gus'))).toBe('admitted');
  await budgets.set({ scope: 'tenant', tokens: null });
  expect(await codeOf(checkBudget(tenon.services, turn))).toBe('admitted');
  expect(await budgets.list()).toHaveLength(2);

  await budgets.set({ scope: 'account', tokens: 400 });
  await tenon.owner.tenants.delete({ tenantId: 'globex' });
  expect(await codeOf(as('initech', 'ian'))).toBe('BUDGET_EXCEEDED');
});
