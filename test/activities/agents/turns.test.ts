import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { runningTurnLimits } from '../../../activities/conversations/capacity.ts';
import { createAgentClient, createToolHandler, tool } from '../../../sdk/index.ts';
import { createIssuer, publishAgent, userToken } from '../../support/agents.ts';
import { CREDENTIAL, startApplication, toListener } from '../../support/application.ts';
import { startModelServer } from '../../support/model-server.ts';
import { startTenon, type TestTenon } from '../../support/stack.ts';
import { textOf, turnsAt } from '../../support/turns.ts';

let tenon: TestTenon;
let model: Awaited<ReturnType<typeof startModelServer>>;
let application: Awaited<ReturnType<typeof startApplication>>;

const searchHomes = tool({
  name: 'search_homes',
  description: 'Find homes for sale',
  input: z.object({ region: z.string(), maximum: z.number().optional() }),
  async run(input, ctx) {
    await ctx.emitResult('searching');
    await ctx.finish({ input, items: [{ id: 'h1', name: `Villa in the ${input.region}` }] });
  },
});
const reports = Array.from({ length: 499 }, (_, index) =>
  tool({
    name: `report_${index}`,
    description: 'Read a report',
    input: z.object({}),
    run: (_input, ctx) => ctx.finish(index),
  })(),
);
const search = {
  application: 'app',
  tool: 'search_homes',
  sideEffectFree: true,
  cards: { title: 'name' },
  referenceField: 'id',
  stickyInputs: ['region', 'maximum'],
  hostSearch: {
    target: 'homes',
    controls: ['region', 'maximum'].map((input) => ({ input, control: input })),
  },
};

beforeAll(async () => {
  [model, application] = await Promise.all([startModelServer(), startApplication()]);
  tenon = await startTenon({
    ...model.settings('openai-chat'),
    TENON_ACCOUNT_ROUTES: application.routes,
    TENON_RUNNING_TURNS: '9',
  });
  const tools = [...reports, searchHomes()];
  application.listener = toListener(createToolHandler({ tools, credential: CREDENTIAL }));
  await tenon.owner.applications.save({
    name: 'app',
    endpoint: application.endpoint,
    credential: CREDENTIAL,
    tools,
  });
  await tenon.owner.tenants.save({ tenantId: 'acme' });
});
beforeEach(() => {
  model.requests.length = 0;
  model.script = ({ results }) => ({ text: results.map(({ output }) => output).join() || 'Hello' });
});
afterAll(async () => {
  await Promise.all([model.close(), application.close()]);
  await tenon.stop();
});

const callOf = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });
const conversationWith = (agentId: string, token: string) =>
  createAgentClient({ url: tenon.url, token, agentId }).createConversation();

test('an agent with 500 tools finds the one that it needs and calls it', async () => {
  const actions = [...reports.map((_, index) => ({ application: 'app', tool: `report_${index}` })), search];
  const agentId = await publishAgent(tenon.owner, { actions });
  model.queue.push(
    callOf('discoverAvailableActions', { query: 'homes' }),
    callOf('search_homes', { region: 'north' }),
  );
  const response = await turnsAt(tenon, agentId).create({ input: 'Find me a home.' });

  expect(model.requests.map(({ tools }) => tools.length)).toEqual([1, 2, 2]);
  expect(textOf(response)).toMatch(/Villa in the north.*\nBefore it ended, the tool reported: .*searching/);
  expect(response.output.map(({ type }) => type)).toEqual(['mcp_call', 'message']);
});

test("a user with the host's JWT searches from the page's filters, and the page gets cards and a command", async () => {
  const issuer = await createIssuer();
  await tenon.owner.keySets.save(issuer.keySet);
  const conversation = conversationWith(
    await publishAgent(tenon.owner, { actions: [search] }),
    await issuer.sign(),
  );
  const snapshot = { revision: 'r1', controls: { region: 'south', maximum: null } };
  const hostSearchContext = {
    target: 'homes',
    controls: ['region', 'maximum'],
    revision: 'r1',
    nonce: 'n1',
    snapshot,
  };
  model.queue.push(callOf('search_homes', { maximum: 5 }));
  const turn = conversation.prepareResponse('Cheaper.', {
    hostSearchContext,
    pageContext: { route: '/page-marker' },
  });

  expect(await turn.stream().completed).toMatchObject({
    cards: [{ title: 'Villa in the south' }],
    host_search: { nonce: 'n1', expected_revision: 'r1', controls: { region: 'south', maximum: 5 } },
  });
  expect(model.requests[0]!.raw).toContain('/page-marker');
  expect(model.requests[0]!.instructions).not.toContain('/page-marker');

  await conversation.prepareResponse('Tell me about the first.').create();
  expect(model.requests.at(-1)!.raw).toContain(JSON.stringify('{"position":1,"id":"h1"').slice(1, -1));
  expect(model.requests.at(-1)!.raw).not.toContain('/page-marker');
});

test('a budget that runs out in mid-turn fails it with its lookups, and refuses the next', async () => {
  await tenon.owner.budgets.set({ scope: 'user', tenantId: 'acme', userId: 'sam', tokens: 1 });
  const token = await userToken(tenon.owner, { endUser: { id: 'sam' } });
  const conversation = conversationWith(await publishAgent(tenon.owner, { actions: [search] }), token);
  model.queue.push(callOf('search_homes', { region: 'east' }));

  await expect(conversation.prepareResponse('Search.').stream().completed).rejects.toMatchObject({
    code: 'BUDGET_EXCEEDED',
    lookupOutcomes: [
      { returned_count: 1, total_count_known: false, cards: [{ title: 'Villa in the east' }] },
    ],
  });
  await expect(conversation.prepareResponse('Again.').create()).rejects.toMatchObject({
    code: 'BUDGET_EXCEEDED',
    status: 429,
  });
  expect((await tenon.owner.usage({ tenantId: 'acme', userId: 'sam' })).total.modelCalls).toBe(1);
});

test('running turns are limited for a user and for the installation, but a repeat still finds its turn', async () => {
  const turns = turnsAt(tenon, await publishAgent(tenon.owner));
  const token = await userToken(tenon.owner);
  const keyed = (key: number) => ({ token, headers: { 'idempotency-key': `key-${key}` } });
  const body = { input: 'Wait.', background: true };
  model.script = () => ({ text: 'Thinking', after: 'hang' });
  const running = await Promise.all(
    Array.from({ length: runningTurnLimits.user }, (_, key) => turns.create(body, keyed(key))),
  );

  expect(await turns.refusal(body, { token })).toMatchObject({
    status: 429,
    message: expect.stringContaining('8 running turns'),
  });
  expect((await turns.create(body, keyed(0))).id).toBe(running[0]!.id);
  running.push(await turns.create(body));
  expect(await turns.refusal(body)).toMatchObject({
    status: 503,
    message: expect.stringContaining('TENON_RUNNING_TURNS'),
  });

  await Promise.all(running.map(({ id }) => turns.send(`/${id}/cancel`, {})));
  model.script = () => ({ text: 'Hello' });
  expect(textOf(await turns.create({ input: 'Now?' }, { token }))).toBe('Hello');
});
