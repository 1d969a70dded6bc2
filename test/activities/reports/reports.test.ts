import { afterAll, beforeEach, expect, test } from 'vitest';
import { mintToken } from '../../../activities/accounts/tokens.ts';
import { totalCalls } from '../../../activities/reports/call-totals.ts';
import { newId } from '../../../infra/ids.ts';
import { publishAgent, userToken } from '../../support/agents.ts';
import { CREDENTIAL, startApplication } from '../../support/application.ts';
import { fillLedger } from '../../support/ledger.ts';
import { startAgent } from '../../support/turns.ts';

const application = await startApplication();
const agent = await startAgent({
  TENON_ACCOUNT_ROUTES: application.routes,
  TENON_TEMPORAL_UI_URL: 'http://127.0.0.1:8233',
});
const { tenon, tool, api } = agent;
const { owner } = tenon;
const { db } = tenon.services;
afterAll(() => Promise.all([agent.stop(), application.close()]));
beforeEach(agent.reset);

async function anotherAccount() {
  const accountId = newId('acc');
  await db.insertInto('accounts').values({ id: accountId, name: 'Other' }).execute();
  const { token } = await mintToken(db, { kind: 'account-key', accountId, tenantId: null });
  return { accountId, client: tenon.client(token) };
}

/** The worker sums calls too, so this waits for the outcome, whoever does the work. */
async function totalAll(accountId: string) {
  const summed = db.selectFrom('callTotalsPosition').select('callId');
  const waiting = db
    .selectFrom('calls')
    .select('id')
    .where('accountId', '=', accountId)
    .where('id', '>', summed);
  await expect.poll(() => totalCalls(db).then(() => waiting.execute())).toEqual([]);
}

test('the overview is the same before and after calls are summed, and adds later ones', async () => {
  const { accountId, client } = await anotherAccount();
  await fillLedger(db, accountId, { tenants: 20, calls: 2000, days: 5 });
  const overview = await client.request('reports/overview', { days: 7, rankBy: 'errors' });
  expect(overview.total).toMatchObject({ calls: 2000, errors: 200, tokens: 0 });
  expect(overview.total.medianMs / 500).toBeCloseTo(1, 1);
  expect(overview.total.p95Ms / 950).toBeCloseTo(1, 1);
  expect(overview.days).toHaveLength(7);
  expect(overview.tenants.slice(0, 3).map(({ tenantId, errors }) => [tenantId, errors])).toEqual([
    ['tenant-00000', 100],
    ['tenant-00010', 100],
    ['tenant-00001', 0],
  ]);

  await totalAll(accountId);
  expect(await client.request('reports/overview', { days: 7, rankBy: 'errors' })).toEqual(overview);

  // Later calls of the same day and tenant join the row that is there.
  await db.deleteFrom('calls').where('accountId', '=', accountId).execute();
  await db.updateTable('callTotalsPosition').set({ callId: '' }).execute();
  await fillLedger(db, accountId, { tenants: 20, calls: 2000, days: 5 });
  await totalAll(accountId);
  expect((await client.request('reports/overview', { days: 7 })).total).toEqual({
    ...overview.total,
    calls: 4000,
    errors: 400,
  });
  expect(
    (await client.request('reports/overview', { days: 7, tenantId: 'tenant-00001' })).total,
  ).toMatchObject({ calls: 200, errors: 0 });
});

test('lists filter, and their pages hold each row once', async () => {
  const { accountId, client } = await anotherAccount();
  await fillLedger(db, accountId, { tenants: 3, calls: 250, days: 1 });
  const ids = [];
  for (let cursor; cursor !== null;) {
    const page = await client.request('reports/calls', { status: 'failed', limit: 10, cursor });
    ids.push(...page.items.map(({ id }) => id));
    cursor = page.nextCursor;
  }
  expect(ids).toHaveLength(25);
  expect(ids).toEqual([...new Set(ids)].sort().reverse());
  const count = async (input: object) =>
    (await client.request('reports/calls', { limit: 1000, ...input })).items.length;
  expect(await count({ search: 'HTTP_ERROR' })).toBe(25);
  expect(await count({ search: 'lookup', tenantId: 'tenant-00001' })).toBe(84);
  expect(await count({ search: ids[3] })).toBe(1);
  expect(await count({ search: "%' or true --" })).toBe(0);
  expect((await owner.request('reports/tenants', { search: 'ACM' })).items).toMatchObject([
    { tenantId: 'acme', implementations: 1, published: 1 },
  ]);
});

test('one search by user or response says who asked, who approved, what ran, what was sent and what came back', async () => {
  const sending = { token: await userToken(owner, { endUser: { id: 'user-7', email: 'grace@acme.test' } }) };
  const asked = await agent.create({ input: 'use read write', end_user: undefined }, sending);
  const approval = {
    type: 'mcp_approval_response',
    approval_request_id: asked.output.at(-1).id,
    approve: true,
  };
  const done = await agent.create(
    { input: [approval], previous_response_id: asked.id, end_user: undefined },
    sending,
  );
  await owner.conversations.feedback({ responseId: done.id, feedback: 'down', comment: 'Wrong pen' });

  for (const search of ['user-7', 'Grace@acme.test', done.id, done.conversation_id]) {
    const { conversations } = await owner.request('support/search', { search });
    expect(conversations).toMatchObject([
      { id: done.conversation_id, email: 'grace@acme.test', turns: 2, unhelpful: 1 },
    ]);
  }
  const { calls } = await owner.request('support/search', { search: 'user-7' });
  expect(calls.map((call) => call.tool)).toEqual(['write', 'read']);
  expect((await owner.request('support/search', { search: calls[0].id })).responseId).toBe(done.id);
  expect((await owner.request('support/conversations', { having: 'down' })).items).toHaveLength(1);

  const { turns } = await owner.request('support/timeline', { id: done.conversation_id });
  expect(turns[0].steps).toMatchObject([
    { type: 'message', text: 'use read write' },
    { type: 'model', tools: [expect.stringContaining('read'), expect.stringContaining('write')] },
    { type: 'tool', call: { tool: 'read', status: 'succeeded' } },
    { type: 'approval-request', input: { item: 'pen' } },
  ]);
  expect(turns[1]).toMatchObject({
    feedback: { rating: 'down', comment: 'Wrong pen' },
    workflowUrl: `http://127.0.0.1:8233/namespaces/default/workflows/${done.id}`,
    inputTokens: done.usage.input_tokens,
    steps: [
      { type: 'approval', approved: true, viaKey: null },
      {
        type: 'tool',
        call: {
          version: 1,
          request: 'POST https://api.example.test/write',
          input: { item: 'pen' },
          output: { did: 'write' },
        },
      },
      { type: 'model', text: expect.stringContaining('Results') },
    ],
  });
  expect((await owner.request('reports/audit', { search: 'conversation.read' })).items).toMatchObject([
    { subjectId: done.conversation_id, actor: { name: 'TENON_OWNER_KEY' } },
  ]);
  expect((await owner.request('reports/overview', { tenantId: 'acme' })).total.tokens).toBe(
    asked.usage.total_tokens + done.usage.total_tokens,
  );

  const { client: stranger } = await anotherAccount();
  for (const search of ['user-7', 'grace@acme.test', done.id, done.conversation_id, calls[0].id]) {
    expect(await stranger.request('support/search', { search })).toEqual({
      conversations: [],
      calls: [],
      responseId: null,
    });
  }
  await expect(stranger.request('support/timeline', { id: done.conversation_id })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  });
  for (const name of ['reports/call', 'reports/call-payload']) {
    await expect(stranger.request(name, { id: calls[0].id })).rejects.toMatchObject({ code: 'NOT_FOUND' });
  }
});

test("a timeline has an application's call, by its name and revision", async () => {
  application.listener = (_request, response) =>
    void response.end(JSON.stringify({ type: 'success', value: { refunded: true } }));
  const tools = [{ name: 'refund', description: 'Refund an order.', inputSchema: { type: 'object' } }];
  await owner.applications.save({
    name: 'billing',
    endpoint: application.endpoint,
    credential: CREDENTIAL,
    protocol: 'http-tool/v1',
    tools,
  });
  const model = await publishAgent(owner, {
    actions: [{ application: 'billing', tool: 'refund', approval: 'never' }],
  });
  const { conversation_id: id } = await agent.create({ model, input: 'use refund' });
  expect((await owner.request('support/timeline', { id })).turns[0].steps).toMatchObject([
    { type: 'message' },
    { type: 'model', tools: ['refund'] },
    {
      type: 'tool',
      call: { subjectName: 'billing', version: 1, input: { item: 'pen' }, output: { refunded: true } },
    },
    { type: 'model' },
  ]);
});

test('a timeline leaves out a large output, which the call itself still has', async () => {
  const large = { rows: 'x'.repeat(40_000) };
  api.answer = () => large;
  const { conversation_id: id } = await agent.create({ input: 'use read' });
  const { call } = (await owner.request('support/timeline', { id })).turns[0].steps[2];
  expect([call.abridged, call.input, call.output]).toEqual([true, { item: 'pen' }, undefined]);
  expect((await owner.request('reports/call-payload', { id: call.id })).output).toEqual(large);
});

test('a turn that was not stored shows no words', async () => {
  const { conversation_id: id } = await agent.create({ input: 'my private words', store: false });
  const timeline = await owner.request('support/timeline', { id });
  expect(timeline).toMatchObject({ title: null, turns: [{ stored: false, steps: [] }] });
});

test.each([true, false])(
  'a write settled with tookEffect %s is sent again by its key only if it did not',
  async (tookEffect) => {
    const { answer } = api;
    const run = () =>
      tool.tools.run({ ...tool.target, resource: 'write', input: {}, idempotencyKey: `order-${tookEffect}` });
    api.answer = (_request, response) => void response.destroy();
    const { executionId: id } = await run();
    api.answer = answer;
    expect((await owner.request('reports/calls', { status: 'unknown' })).items).toMatchObject([{ id }]);

    await owner.request('calls/settle', { id, tookEffect, note: 'Looked it up' });
    await expect(owner.request('calls/settle', { id, tookEffect: !tookEffect })).rejects.toMatchObject({
      code: 'CONFLICT',
    });
    expect(await owner.request('reports/call', { id })).toMatchObject({
      status: 'settled',
      settlement: { tookEffect, note: 'Looked it up' },
    });
    expect((await owner.request('reports/progress', {})).unknownCalls).toBe(0);
    await run();
    expect(agent.writes()).toHaveLength(tookEffect ? 1 : 2);
  },
);
