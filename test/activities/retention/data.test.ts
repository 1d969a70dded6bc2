import { sql } from 'kysely';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { eraseExpired } from '../../../activities/conversations/chores.ts';
import { totalCalls } from '../../../activities/reports/call-totals.ts';
import { removeExpired } from '../../../activities/retention/expire.ts';
import { recordTypes } from '../../../activities/retention/record-types.ts';
import { ensureRetentionSchedule } from '../../../activities/retention/schedule.ts';
import { readSettings } from '../../../infra/config.ts';
import { firstIdAt } from '../../../infra/ids.ts';
import { createToolHandler, stringifyJson, tool } from '../../../sdk/index.ts';
import { publishAgent, userToken } from '../../support/agents.ts';
import { CREDENTIAL, startApplication, toListener } from '../../support/application.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { startModelServer } from '../../support/model-server.ts';
import { startTenon } from '../../support/stack.ts';
import { API_HOST, API_SECRET, artifactOf, computationOf, publishTool } from '../../support/tools.ts';
import { readUntil, turnsAt } from '../../support/turns.ts';
import { startUpstream } from '../../support/upstream.ts';

/** For "read note: text", calls those tools with the text, and then repeats their results. */
const model = await startModelServer(({ prompt, results }) => {
  if (results.length > 0) return { text: results.map(({ output }) => output).join() };
  const [names, text] = prompt.split(': ');
  return { toolCalls: names.split(' ').map((name) => ({ name, arguments: { text } })) };
});
const echo = ({ url, body }) => ({ echo: url.search + body });
const api = await startUpstream([API_HOST], echo);
const application = await startApplication();
const tenon = await startTenon({
  ...model.settings(),
  TENON_TENANT_ROUTES: api.routes,
  TENON_ACCOUNT_ROUTES: `${application.routes},${api.routes}`,
  TENON_KEEP_AUDIT_DAYS: 'forever',
});
const { owner, services, accountId } = tenon;
const { db } = services;
afterAll(() => Promise.all([tenon.stop(), model.close(), api.close(), application.close()]));

const note = tool({
  name: 'note',
  description: 'Take a note',
  input: z.object({ text: z.string() }),
  async run({ text }, ctx) {
    await ctx.emitResult(`noting ${text}`);
    await ctx.finish({ text });
  },
})();
application.listener = toListener(createToolHandler({ tools: [note], credential: CREDENTIAL }));
await owner.applications.save({
  name: 'app',
  endpoint: application.endpoint,
  credential: CREDENTIAL,
  tools: [note],
});
await owner.webhooks.create({ url: `https://${API_HOST}/hooks` });
const acme = await publishTool(owner, {
  artifact: artifactOf({ code: artifactOf().code.replace('=> ctx', '=> console.log(input) ?? ctx') }),
});
const actions = [{ application: 'app', tool: 'note', approval: 'never' as const }];
const agentId = await publishAgent(owner, { tenantTools: ['tools'], actions });
const turns = turnsAt(tenon, agentId);

const holding = (text) => tablesHolding(db, text);
const tablesWith = async (column) =>
  (await db.introspection.getTables())
    .filter(({ columns }) => columns.some(({ name }) => name === column))
    .map(({ name }) => name);

async function exported(method, fields, limit = 3) {
  const records = [];
  let cursor;
  do {
    const page = await method({ ...fields, limit, cursor });
    records.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return records;
}

/** Leaves a trace of one user in every table that can hold one. All that they say is `marker`. */
async function plantUser({ target: { tenantId, implementationId } }, marker) {
  const user = { tenantId, userId: `id-${marker}` };
  const endUser = { id: user.userId, email: `${marker}@acme.test` };
  const { userHash } = await owner.users.hash(user);
  await owner.budgets.set({ ...user, scope: 'user', period: 'day', tokens: 1_000_000 });
  const token = await userToken(owner, { tenantId, endUser });
  const say = (body) => turns.create({ tenant_id: tenantId, end_user: endUser, ...body }, { token });
  const asked = await say({ input: `read note write: ${marker}` });
  const { conversation_id } = asked;
  const request = asked.output.find(({ type }) => type === 'mcp_approval_request');
  await say({
    conversation_id,
    input: [{ type: 'mcp_approval_response', approval_request_id: request.id, approve: true }],
  });
  await say({ conversation_id, input: `write: ${marker}` });
  await owner.conversations.feedback({ responseId: asked.id, feedback: 'down', comment: marker });
  const access = {
    accountId,
    tenantId,
    implementationId,
    userHash,
    id: marker,
    sealed: 'sealed-token',
    expiresAt: new Date(Date.now() + 3_600_000),
  };
  await db
    .insertInto('oauthGrants')
    .values({ ...access, key: 'login' })
    .execute();
  for (const table of ['accessTokens', 'connectLinks'] as const)
    await db.insertInto(table).values(access).execute();
  return { user, endUser, userHash, token, conversation_id };
}

test('a user is exported and then deleted from every table, and their neighbour is left alone', async () => {
  const [ada, bob] = await Promise.all([plantUser(acme, 'marker-ada'), plantUser(acme, 'marker-bob')]);
  await owner.agents.assign({ agentId, tenantId: 'acme', access: [ada.endUser.email, bob.endUser.email] });
  expect(await holding(ada.userHash)).toEqual(
    expect.arrayContaining([...(await tablesWith('user_hash')), 'tokens']),
  );
  expect(await holding('marker-ada')).toEqual(
    expect.arrayContaining(['application_calls', 'response_events', 'agent_assignments']),
  );

  const records = await exported(owner.users.export, ada.user);
  expect(records.map(({ type }) => type).join(' ')).toMatch(
    /^conversation (turn ){3}(call ){3}oauth-grant budget usage (webhook-delivery ){3}audit-record audit-record$/,
  );
  expect(records[1].data).toMatchObject({ feedbackComment: 'marker-ada', response: { status: 'completed' } });
  expect(records.find(({ data }) => data.tool === 'note').data).toMatchObject({
    input: { text: 'marker-ada' },
    emitted: ['noting marker-ada'],
  });
  expect(JSON.stringify(records)).not.toMatch(/marker-bob|sealed-token/);

  model.queue.push({ text: 'marker-ada', after: 'hang' });
  await readUntil(await turns.stream({ end_user: ada.endUser, input: 'Hi' }), 'response.output_text.delta');
  const neighbour = await holding('marker-bob');
  await owner.users.delete(ada.user);
  await model.requests.at(-1).closed;
  expect([
    await holding('marker-ada'),
    await holding(ada.conversation_id),
    await holding(ada.userHash),
  ]).toEqual([[], [], ['audit_records']]);
  expect((await owner.request('reports/audit', { search: ada.userHash })).items).toMatchObject([
    { action: 'user.deleted' },
  ]);
  expect([await holding('marker-bob'), await exported(owner.users.export, ada.user)]).toEqual([
    neighbour,
    [],
  ]);
  expect((await tenon.post('conversations/list', {}, ada.token)).status).toBe(401);
  await owner.agents.assign({ agentId, tenantId: 'acme', access: 'all' });
});

test('a tenant is exported without its secrets, and then deleted from every table', async () => {
  const marker = 'marker-tenant';
  const tenantId = marker;
  const artifact = artifactOf({ metadata: { name: marker } });
  const own = await publishTool(owner, {
    tenantId,
    artifact,
    inputs: { read: { marker }, write: { marker } },
  });
  const shared = await publishTool(owner, {
    tenantId: null,
    artifact: computationOf('export default () => 1'),
  });
  await owner.request('connections/setup', {
    tenantId,
    implementationId: shared.implementationId,
    expectedRevision: 1,
    approvePermissions: true,
  });
  await owner.tenants.save({ tenantId, name: marker });
  await owner.issueKey({ tenantId, role: 'manage', name: marker });
  await owner.agents.assign({ agentId, tenantId, access: 'all' });
  await own.tools.authoring.create({ tenantId, mode: 'external', documentation: [marker] });
  await own.tools.authoring.setupLink(own.target);
  await own.tools.run({
    ...own.target,
    resource: 'write',
    input: { marker, big: 2n ** 60n },
    idempotencyKey: 'k',
  });
  const { conversation_id } = await plantUser(own, `${marker}-user`);
  await own.tools.authoring.test({
    ...own.target,
    expectedRevision: own.expectedRevision,
    resource: 'read',
    input: { marker },
  });
  await plantCalls(tenantId, 2, 1);
  await totalCalls(db);
  expect(await holding(marker)).toEqual(
    expect.arrayContaining([...(await tablesWith('tenant_id')), 'draft_jobs', 'artifacts']),
  );

  const records = await exported(owner.tenants.export, { tenantId });
  expect(new Set(records.map(({ type }) => type))).toEqual(new Set(recordTypes.map(({ type }) => type)));
  const keys = (list) => list.map(({ type, data }) => `${type} ${data.id}`);
  expect(keys(await exported(owner.tenants.export, { tenantId }, 1000))).toEqual(keys(records));
  expect(records.find(({ data }) => data.mode === 'run' && data.input).data.input).toEqual({
    marker,
    big: 2n ** 60n,
  });
  const { setup } = await db
    .selectFrom('implementations')
    .select('setup')
    .where('id', '=', own.implementationId)
    .executeTakeFirstOrThrow();
  for (const hidden of [
    'sealed-token',
    'acme"',
    JSON.stringify(API_SECRET),
    JSON.parse(setup).secrets.apiKey,
  ]) {
    expect(stringifyJson(records)).not.toContain(hidden);
  }
  for (const cursor of ['nonsense', 'version\nimpl\nx', 'call\na\nb'].map((text) =>
    Buffer.from(text).toString('base64url'),
  )) {
    await expect(owner.tenants.export({ tenantId, cursor })).rejects.toMatchObject({
      code: 'INVALID_REQUEST',
    });
  }

  await owner.tenants.delete({ tenantId });
  for (const text of [marker, own.implementationId, conversation_id]) expect(await holding(text)).toEqual([]);
  expect((await owner.request('reports/audit', { search: tenantId })).items).toMatchObject([
    { action: 'tenant.deleted' },
  ]);
  await expect(owner.tenants.export({ tenantId })).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('calls lose their content with their conversation, and after a turn that is not stored', async () => {
  const deleted = await turns.create({ input: 'read note: marker-deleted' });
  const unstored = await turns.create({ input: 'read note: marker-unstored', store: false });
  expect(await holding('marker-unstored')).toEqual(['application_calls', 'calls']);
  await owner.conversations.delete({ conversationId: deleted.conversation_id });
  await db
    .updateTable('responses')
    .set({ completedAt: new Date(0) })
    .where('id', '=', unstored.id)
    .execute();
  await eraseExpired(services);
  expect([await holding('marker-deleted'), await holding('marker-unstored')]).toEqual([[], []]);

  const { items } = await owner.request('reports/calls', { search: deleted.id });
  expect(items.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
  expect((await owner.request('executions', { ...acme.target, limit: 1 }))[0]).toMatchObject({
    ok: true,
    logs: [],
  });
});

test('a write that ends after its conversation was deleted leaves no content either', async () => {
  const asked = await turns.create({ input: 'write: marker-late' });
  const arrived = Promise.withResolvers();
  api.answer = (request) => (request.url.pathname === '/write' ? void arrived.resolve() : {});
  const approval = {
    type: 'mcp_approval_response',
    approval_request_id: asked.output.at(-1).id,
    approve: true,
  };
  const { id } = await turns.create({
    conversation_id: asked.conversation_id,
    input: [approval],
    background: true,
  });
  await arrived.promise;
  await db.deleteFrom('conversations').where('id', '=', asked.conversation_id).execute();
  api.answer = echo;
  const call = db.selectFrom('calls').select(['state', 'request']).where('parentId', '=', id);
  await expect
    .poll(() => call.executeTakeFirst())
    .toEqual({ state: 'unknown', request: `POST https://${API_HOST}` });
  expect(await holding('marker-late')).toEqual([]);
  expect((await owner.request('executions', { ...acme.target, limit: 1 }))[0].error).toMatchObject({
    code: 'OUTCOME_UNKNOWN',
  });
});

test("a key's read of a transcript is audited, once for repeats, and a user's own is not", async () => {
  const token = await userToken(owner, { endUser: { id: 'ada' } });
  const key = await owner.issueKey({ tenantId: 'acme', role: 'execute' });
  const { id, conversation_id: conversationId } = await turns.create({ input: 'read: pen' }, { token });
  const readers = async () =>
    (await owner.request('reports/audit', { search: conversationId })).items.map(
      ({ action, actor }) => `${action} ${actor.kind}`,
    );
  await turns.send(`/${id}`, undefined, { token });
  await tenon.client(token).conversations.get({ conversationId });
  expect(await readers()).toEqual([]);
  await turns.send(`/${id}`, undefined);
  await Array.fromAsync(await turns.resume(id));
  await tenon.client(key.token).conversations.get({ conversationId });
  expect(await readers()).toEqual(['conversation.read execute-key', 'conversation.read account-key']);
});

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

async function plantCalls(tenantId, days, count, state = 'done') {
  await sql`insert into calls (id, account_id, tenant_id, mode, subject_id, state, started_at)
    select ${firstIdAt('call', daysAgo(days).getTime()) + state} || number, ${accountId}, ${tenantId}, 'run', ${`${state} ${days}`}, ${state}, ${daysAgo(days)}
    from generate_series(1, ${count}::int) number`.execute(db);
}

test('the schedule removes what is past its period, in batches, and keeps the rest', async () => {
  const [old, recent] = [
    await turns.create({ input: 'read: marker-old' }),
    await turns.create({ input: 'read: marker-recent' }),
  ];
  for (const [{ conversation_id }, days] of [
    [old, 366],
    [recent, 364],
  ]) {
    await db
      .updateTable('conversations')
      .set({ updatedAt: daysAgo(days) })
      .where('id', '=', conversation_id)
      .execute();
  }
  await Promise.all([
    plantCalls('acme', 31, 4100),
    plantCalls('acme', 29, 1),
    plantCalls('acme', 31, 1, 'unknown'),
  ]);
  await db
    .updateTable('auditRecords')
    .set({ id: firstIdAt('aud', 1) })
    .where('action', '=', 'webhook.created')
    .execute();
  await db
    .updateTable('tokenUsage')
    .set({ day: sql`day - case scope when 'user' then 732 else 728 end` })
    .execute();
  await db
    .updateTable('draftJobs')
    .set({ endedAt: daysAgo(31) })
    .execute();
  const planted = db
    .selectFrom('calls')
    .select(['subjectId', sql`count(*)`.as('count')])
    .where('subjectId', 'like', '% %')
    .groupBy('subjectId')
    .orderBy('subjectId');
  expect(await removeExpired(services)).toBe(true);
  expect((await planted.execute())[1]).toEqual({ subjectId: 'done 31', count: 2100 });

  await Promise.all([ensureRetentionSchedule(services), ensureRetentionSchedule(services)]);
  const schedule = services.temporal.schedule.getHandle(`${services.settings.TENON_TASK_QUEUE}-retention`);
  await schedule.trigger();
  await expect
    .poll(() => planted.execute())
    .toEqual([
      { subjectId: 'done 29', count: 1 },
      { subjectId: 'unknown 31', count: 1 },
    ]);
  await expect.poll(async () => (await schedule.describe()).info.recentActions.length).toBeGreaterThan(0);
  await services.temporal.workflow
    .getHandle((await schedule.describe()).info.recentActions[0].action.workflow.workflowId)
    .result();
  await schedule.delete();

  expect([await holding('marker-old'), await holding('webhook.created')]).toEqual([[], ['audit_records']]);
  expect(await holding('marker-recent')).toContain('responses');
  expect(await db.selectFrom('tokenUsage').select('scope').distinct().orderBy('scope').execute()).toEqual([
    { scope: 'account' },
    { scope: 'tenant' },
  ]);
  expect(await db.selectFrom('draftJobs').select('reply').distinct().execute()).toEqual([{ reply: null }]);
});

test.each([
  ['TENON_KEEP_CALLS_DAYS', '0'],
  ['TENON_KEEP_AUDIT_DAYS', '30d'],
  ['TENON_KEEP_USAGE_DAYS', '30'],
])('%s=%s stops the start', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(`${name}: must be "forever", or a number of days`);
});
