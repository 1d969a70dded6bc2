import { sql } from 'kysely';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { turnSweep } from '../../../activities/conversations/chores.ts';
import { endTopic, hasEnded, takeOver } from '../../../activities/conversations/turn-store.ts';
import { notify } from '../../../infra/database/notifications.ts';
import { sweep } from '../../../infra/temporal/sweeper.ts';
import { createToolHandler, tool } from '../../../sdk/index.ts';
import { publishAgent } from '../../support/agents.ts';
import { CREDENTIAL, startApplication, toListener } from '../../support/application.ts';
import { historyText } from '../../support/histories.ts';
import { readUntil, startAgent, textOf } from '../../support/turns.ts';

const app = await startApplication();
const agent = await startAgent({ TENON_ACCOUNT_ROUTES: app.routes });
const { tenon, model, create, refusal, hangingTurn } = agent;
const { db, temporal } = tenon.services;
afterAll(() => Promise.all([agent.stop(), app.close()]));
beforeEach(agent.reset);

/** Makes the statements that name this column fail, for as long as the result is held. */
async function breakColumn(name: string) {
  const rename = (from: string, to: string) =>
    db.schema.alterTable('responses').renameColumn(from, to).execute();
  await rename(name, 'broken');
  return { [Symbol.asyncDispose]: () => rename('broken', name) };
}

test('a turn whose workflow is terminated fails, and frees its conversation', async () => {
  const { events, response } = await hangingTurn();
  await temporal.workflow.getHandle(response.id).terminate();
  await db
    .updateTable('responses')
    .set({ createdAt: sql`now() - interval '1 minute'` })
    .execute();
  await expect
    .poll(() => sweep(tenon.services, [turnSweep]).then(() => hasEnded(tenon.services, response.id)))
    .toBe(true);
  expect((await Array.fromAsync(events)).at(-1).response).toMatchObject({
    error: { code: 'RESPONSE_INTERRUPTED' },
    output: [],
  });
  await create({ conversation_id: response.conversation_id, input: 'Again' });
});

test('an attempt that has been superseded writes nothing more, and is no error', async () => {
  using logged = vi.spyOn(tenon.services.log, 'error');
  const superseded = Promise.withResolvers<void>();
  const text = async function* () {
    yield 'Early';
    await superseded.promise;
    yield 'Stale';
  };
  model.queue.push({ text: text() }, 'Fresh');
  const events = await agent.stream({ input: 'Hi' });
  const [{ response }] = await readUntil(events, 'response.output_text.delta');
  await takeOver(tenon.services, response.id, { step: 0, attempt: 2 });
  superseded.resolve();
  const rest = await Array.fromAsync(events);
  expect(JSON.stringify(rest)).not.toContain('Stale');
  expect(textOf(rest.at(-1).response)).toBe('Fresh');
  expect(logged).not.toHaveBeenCalled();
});

test('when the database fails, the caller is told to send the same key again, and then gets its one turn', async () => {
  const sending = { headers: { 'idempotency-key': 'outage' } };
  {
    await using _ = await breakColumn('dedupe_key');
    expect(await refusal({ input: 'Hi' }, sending)).toMatchObject({
      status: 503,
      code: 'IDEMPOTENCY_STATE_UNAVAILABLE',
      shouldRetry: 'true',
    });
  }
  const reply = Promise.withResolvers<string>();
  model.queue.push(() => reply.promise);
  const waiting = refusal({ input: 'Hi' }, sending);
  await expect.poll(() => model.requests).toHaveLength(1);
  const { id } = await db
    .selectFrom('responses')
    .select('id')
    .where('completedAt', 'is', null)
    .executeTakeFirstOrThrow();
  {
    await using _ = await breakColumn('result');
    await notify(db, endTopic(id));
    expect(await waiting).toMatchObject({
      status: 503,
      code: 'RESPONSE_FINALIZATION_PENDING',
      responseId: id,
    });
  }
  reply.resolve('Done');
  const { response } = (await Array.fromAsync(await agent.stream({ input: 'Hi' }, sending))).at(-1);
  expect([response.id, textOf(response), model.requests.length]).toEqual([id, 'Done', 1]);
});

test('a message that the provider refuses does not spoil the turns after it', async () => {
  model.queue.push({ error: { status: 400 } });
  const { conversationId } = await refusal({ input: 'Unspeakable' });
  await create({ conversation: { id: conversationId }, input: 'Hi' });
  expect(model.requests[1]!.raw).not.toContain('Unspeakable');
});

test('a cancelled answer is metered, and a spent budget still lets a key fetch its answer', async () => {
  const own = { tenant_id: 'thrifty', input: 'Hi' };
  const used = async () => (await tenon.owner.usage({ tenantId: 'thrifty' })).total.outputTokens;
  await (await hangingTurn(own)).cancel();
  await expect.poll(used).toBe(2);

  const sending = { headers: { 'idempotency-key': 'last' } };
  const { id } = await create(own, sending);
  await tenon.owner.budgets.set({ scope: 'tenant', tenantId: 'thrifty', period: 'month', tokens: 1 });
  expect((await refusal(own)).code).toBe('BUDGET_EXCEEDED');
  expect((await create(own, sending)).id).toBe(id);
});

describe("an application's tools", async () => {
  const entered: AbortSignal[] = [];
  const basics = { description: 'A tool', input: z.object({ item: z.string() }) };
  const tools = [
    tool({
      ...basics,
      name: 'lookup',
      run: ({ item }, context) => context.finish({ item, session: context.sessionId }),
    }),
    tool({
      ...basics,
      name: 'linger',
      run: (_input, { signal }) => new Promise<never>(() => entered.push(signal)),
    }),
  ].map((declare) => declare());
  app.listener = toListener(createToolHandler({ tools, credential: CREDENTIAL }));
  await tenon.owner.applications.save({ name: 'app', endpoint: app.endpoint, credential: CREDENTIAL, tools });
  const actions = ['lookup', 'linger'].map((name) => ({
    application: 'app',
    tool: name,
    approval: 'never' as const,
  }));
  const agentId = await publishAgent(tenon.owner, { actions, tenantTools: ['tools'] });

  test('run as child workflows beside a published tool, with the conversation as their session', async () => {
    const response = await create({ model: agentId, input: 'use lookup read' });
    expect(response.output).toMatchObject([
      { status: 'completed' },
      { status: 'completed' },
      { type: 'message' },
    ]);
    expect(textOf(response)).toContain(`"session":"${response.conversation_id}"`);
    const history = await historyText(tenon.services, [response.id]);
    expect(history).toContain('applicationCall');
    const children = `WorkflowType = "applicationCall" and TenonAgent = "${agentId}"`;
    await expect.poll(async () => (await temporal.workflow.count(children)).count).toBe(1);
    expect(history).not.toMatch(/\bpen\b/);
  });

  test('are stopped by a cancel', async () => {
    const { id } = await create({ model: agentId, input: 'use linger', background: true });
    await expect.poll(() => entered).toHaveLength(1);
    expect((await (await agent.send(`/${id}/cancel`, {})).json()).output).toMatchObject([
      { status: 'incomplete' },
    ]);
    await expect.poll(() => entered[0]!.aborted).toBe(true);
    expect(await temporal.workflow.getHandle(id).result()).toBe('cancelled');
  });
});
