import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { readHistory } from '../../../activities/conversations/history.ts';
import { preparedIn } from '../../../infra/database/database.ts';
import { publishAgent, userToken } from '../../support/agents.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { historyText } from '../../support/histories.ts';
import { protocols } from '../../support/model-server.ts';
import { API_SECRET } from '../../support/tools.ts';
import { eventsOf, PIXEL, readUntil, startAgent, textOf } from '../../support/turns.ts';

const agent = await startAgent();
const { tenon, model, api, create, stream, refusal, hangingTurn } = agent;
afterAll(agent.stop);
beforeEach(agent.reset);

const keyed = (key: string) => ({ headers: { 'idempotency-key': key } });

// This comes first, while there are too few rows for autovacuum to give the planner statistics.
test('a history costs one row for each of its turns, whatever else the table holds', async () => {
  let id: string | undefined;
  for (let turn = 0; turn < 5; turn++) ({ id } = await create({ input: 'Hi', previous_response_id: id }));
  await tenon.services.db.transaction().execute(async (transaction) => {
    const prepared = preparedIn(transaction);
    const count = `select seq_tup_read + idx_tup_fetch as rows from pg_stat_xact_user_tables where relname = $1`;
    const rowsRead = async () => (await prepared<{ rows: number }>(count, ['responses']))[0].rows;
    const before = await rowsRead();
    const history = await readHistory({ ...tenon.services, prepared }, { id: id!, historyEnd: 0 });
    expect([history.length, (await rowsRead()) - before]).toEqual([10, 5]);
  });
});

describe.each(protocols)('with %s', (protocol) => {
  const publish = () => publishAgent(tenon.owner, { tenantTools: ['tools'], model: `${protocol}:scripted` });

  test('a streamed turn reasons, calls tools in parallel, answers, and is remembered', async () => {
    const agentId = await publish();
    const both = Promise.withResolvers<object>();
    api.answer = () => {
      if (api.requests.length === 2) both.resolve({ stock: 7 });
      return both.promise;
    };
    const toolCalls = ['pen', 'ink'].map((item) => ({ name: 'read', arguments: { item } }));
    model.queue.push({ reasoning: 'Look it up.', text: 'One moment. ', toolCalls });
    const events = await Array.fromAsync(await stream({ model: agentId, input: 'Any left?' }));

    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
    const { type, response } = events.at(-1);
    expect(type).toBe('response.completed');
    expect(response.output.map((item) => item.type)).toEqual([
      'reasoning',
      'message',
      'mcp_call',
      'mcp_call',
      'message',
    ]);
    expect(textOf(response)).toMatch(/^One moment. Results: .*7.* \| .*7/);
    const deltas = events.filter((event) => event.type === 'response.output_text.delta');
    expect(deltas.map(({ delta }) => delta).join('')).toBe(textOf(response));
    expect(response.usage).toMatchObject({ input_tokens: 200, output_tokens: 20, total_tokens: 220 });

    await create({ model: agentId, conversation_id: response.conversation_id, input: 'Thanks' });
    const last = model.requests.at(-1)!;
    expect(last.protocol).toBe(protocol);
    expect(last.entries.filter((entry) => entry.type === 'result')).toHaveLength(2);
  });

  test('a stream that the provider drops is tried again, and its half answer left out', async () => {
    const agentId = await publish();
    const isSeen = Promise.withResolvers<void>();
    const text = async function* () {
      yield 'Half';
      await isSeen.promise;
    };
    model.queue.push({ text: text(), after: 'drop' }, 'Whole');
    const events = await stream({ model: agentId, input: 'Hi' });
    await readUntil(events, 'response.output_text.delta');
    isSeen.resolve();
    const rest = await Array.fromAsync(events);
    const closed = rest.filter((event) => event.type === 'response.output_item.done');
    expect(closed.map(({ output_index, item }) => [output_index, item.status])).toEqual([
      [0, 'incomplete'],
      [1, 'completed'],
    ]);
    expect(textOf(rest.at(-1).response)).toBe('Whole');
  });

  test('a cancel closes the connection to the provider, and frees the conversation', async () => {
    const agentId = await publish();
    const { events, response, cancel } = await hangingTurn({ model: agentId });
    const next = { model: agentId, conversation_id: response.conversation_id, input: 'Next' };
    expect(await refusal(next)).toMatchObject({
      status: 409,
      code: 'CONVERSATION_BUSY',
      shouldRetry: 'false',
    });

    const cancelled = await (await cancel()).json();
    await model.requests[0]!.closed;
    expect(cancelled).toMatchObject({ status: 'cancelled', output: [{ status: 'incomplete' }] });
    expect((await Array.fromAsync(events)).at(-1)).toMatchObject({
      type: 'response.incomplete',
      response: cancelled,
    });
    expect(await (await cancel()).json()).toEqual(cancelled);
    expect(textOf(await create(next))).toBe('You said: Next');
  });
});

test('a stream resumes from any event, and hanging up cancels nothing', async () => {
  const reply = Promise.withResolvers<string>();
  model.queue.push(() => reply.promise);
  const left = await stream({ input: 'Hi' });
  const [{ response }] = await readUntil(left, 'response.created');
  await left.return(undefined);
  reply.resolve('Still here');
  const all = await Array.fromAsync(await agent.resume(response.id));
  expect(textOf(all.at(-1).response)).toBe('Still here');
  for (const after of all.keys()) {
    expect(await Array.fromAsync(await agent.resume(response.id, after))).toEqual(all.slice(after + 1));
  }
  const resumed = await agent.send(`/${response.id}?stream=true`, undefined, {
    headers: { 'last-event-id': '2' },
  });
  expect(resumed.headers.get('x-accel-buffering')).toBe('no');
  expect(await Array.fromAsync(eventsOf(resumed))).toEqual(all.slice(3));
});

describe('idempotency', () => {
  test('a key gives one turn however often it is sent, and belongs to one body and one user', async () => {
    const streams = await Promise.all([1, 2, 3, 4].map(() => stream({ input: 'Once' }, keyed('k1'))));
    const ends = await Promise.all(
      streams.map(async (events) => (await Array.fromAsync(events)).at(-1).response),
    );
    const repeated = await create({ input: 'Once' }, keyed('k1'));
    expect(ends).toEqual(Array(4).fill(repeated));
    expect(model.requests).toHaveLength(1);
    expect(await refusal({ input: 'Twice' }, keyed('k1'))).toMatchObject({
      status: 409,
      code: 'IDEMPOTENCY_CONFLICT',
    });
    expect((await create({ input: 'Once', end_user: { id: 'bob' } }, keyed('k1'))).id).not.toBe(repeated.id);
  });

  test('a repeat is told that its turn still runs', async () => {
    const { response, cancel } = await hangingTurn({}, keyed('k2'));
    const told = await refusal({ input: 'Hi' }, keyed('k2'));
    expect(told).toMatchObject({ status: 409, code: 'RESPONSE_IN_PROGRESS', responseId: response.id });
    expect(textOf(await (await agent.send(`/${response.id}`, undefined)).json())).toBe('Thinking');
    await cancel();
  });

  test('a failed key stays failed, with its lookups, and runs nothing again', async () => {
    const actions = [
      { implementationId: agent.tool.implementationId, resource: 'read', cards: { title: 'name' } },
    ];
    const body = { model: await publishAgent(tenon.owner, { actions }), input: 'use read' };
    api.answer = () => [{ name: 'Pen' }];
    model.queue.push(model.script, { error: { status: 400 } });
    const lookupOutcomes = [{ returned_count: 1, cards: [{ title: 'Pen' }] }];
    expect(await refusal(body, keyed('k3'))).toMatchObject({
      code: 'PROVIDER_REJECTED',
      shouldRetry: 'false',
      lookupOutcomes,
    });
    expect(await refusal(body, keyed('k3'))).toMatchObject({
      status: 409,
      code: 'IDEMPOTENT_RESPONSE_FAILED',
      lookupOutcomes,
    });
    expect([model.requests.length, api.requests.length]).toEqual([2, 1]);
  });

  test('of turns that start at once in a conversation, one runs', async () => {
    const { conversation_id } = await create({ input: 'Hi' });
    model.queue.push({ after: 'hang' });
    const replies = await Promise.all(
      ['a', 'b', 'c', 'd'].map((input) => agent.post({ conversation_id, input, background: true })),
    );
    expect(replies.map(({ status }) => status).toSorted()).toEqual([200, 409, 409, 409]);
    await expect.poll(() => model.requests).toHaveLength(2);
    await tenon.owner.conversations.delete({ conversationId: conversation_id });
    await model.requests[1]!.closed;
  });
});

describe('limits', () => {
  test('a model that never stops calling tools meets the step limit', async () => {
    const limited = await publishAgent(tenon.owner, { tenantTools: ['tools'], limits: { maxSteps: 3 } });
    model.queue.push(...Array.from({ length: 3 }, () => ({ toolCalls: [{ name: 'read' }] })));
    const response = await create({ model: limited, input: 'Loop' });
    expect(response).toMatchObject({ status: 'incomplete', incomplete_details: { reason: 'max_steps' } });
    expect(model.requests.map(({ body }) => body.tool_choice === 'none')).toEqual([false, false, true]);
    expect(api.requests).toHaveLength(2);
  });

  test('a reply that is cut short runs none of its calls', async () => {
    model.queue.push({ text: 'So', toolCalls: [{ name: 'read' }], finish: 'length' });
    expect((await create({ input: 'Hi' })).incomplete_details).toEqual({ reason: 'max_output_tokens' });
    expect(api.requests).toEqual([]);
  });

  test('malformed arguments and calls past max_tool_calls go back to the model as errors', async () => {
    model.queue.push({ toolCalls: [{ name: 'read', arguments: '{"a":' }, { name: 'read' }] });
    const response = await create({ input: 'Hi', max_tool_calls: 1 });
    expect(response.output[0]).toMatchObject({ type: 'mcp_call', status: 'failed' });
    expect(textOf(response)).toMatch(/could not be read.*used all its tool calls/);
    expect(api.requests).toEqual([]);
  });

  test('a busy provider is asked again, and one that names a long wait is not', async () => {
    model.queue.push({ error: { status: 429, retryAfter: 0 } }, 'Now');
    expect(textOf(await create({ input: 'Hi' }))).toBe('Now');
    model.queue.push({ error: { status: 429, retryAfter: 3600 } });
    expect(await refusal({ input: 'Hi' })).toMatchObject({ status: 503, code: 'PROVIDER_RATE_LIMITED' });
  });

  test('a long conversation loses its oldest turns, and more if the model has no room', async () => {
    const { id: conversation_id } = await tenon.owner.conversations.create({
      agentId: agent.agentId,
      tenantId: 'acme',
      endUser: { id: 'ada' },
    });
    const shownTurns = () => model.requests.at(-1)!.raw.match(/turn\d/g);
    for (const turn of [1, 2, 3, 4, 5]) {
      model.queue.push({ toolCalls: [{ name: 'read' }] }, 'Noted');
      await create({ conversation_id, input: `turn${turn} ${'x'.repeat(70_000)}` });
    }
    expect(shownTurns()).toEqual(['turn2', 'turn3', 'turn4', 'turn5']);
    model.queue.push({ error: { status: 400, code: 'context_length_exceeded' } }, 'Noted');
    await create({ conversation_id, input: 'turn6' });
    expect(shownTurns()).toEqual(['turn5', 'turn6']);
  });

  test.each([
    [{ input: ' ' }, 'INVALID_REQUEST'],
    [{ input: 'Hi', conversationId: 'typo' }, 'INVALID_REQUEST'],
    [{ input: 'Hi', tools: [{ type: 'web_search' }] }, 'INVALID_REQUEST'],
    [{ input: 'Hi', background: true, store: false }, 'INVALID_REQUEST'],
    [{ input: [null] }, 'INVALID_REQUEST'],
    [{ input: [{ type: 'function_call_output', call_id: 'none', output: '1' }] }, 'INVALID_REQUEST'],
    [{ input: [{ type: 'compaction', encrypted_content: '1.forged' }] }, 'INVALID_REQUEST'],
    [{ input: 'Hi', previous_response_id: 'resp_none' }, 'previous_response_not_found'],
    [{ input: [{ type: 'input_image', media_type: 'image/png', data: btoa('<svg/>') }] }, 'INVALID_IMAGE'],
    [{ input: [{ type: 'input_image', media_type: 'image/gif', data: PIXEL }] }, 'INVALID_IMAGE'],
    [{ input: [{ type: 'input_image', image_url: 'ftp://files.example.test/a.png' }] }, 'INVALID_IMAGE'],
    [{ input: 'Hi', include: Array(100_000).fill('') }, 'LIMIT_EXCEEDED'],
    [{ input: Array.from({ length: 9 }, () => ({ type: 'input_image', data: PIXEL })) }, 'LIMIT_EXCEEDED'],
  ])('bad request %# is refused before any model is asked', async (body, code) => {
    expect(await refusal(body)).toMatchObject({ code, shouldRetry: 'false' });
    expect(model.requests).toEqual([]);
  });
});

describe('what is kept', () => {
  test('no prompt, token, secret or error text is in a history, and no token, user id or image in the database', async () => {
    const end_user = { id: 'raw-user-id-71' };
    const token = await userToken(tenon.owner, { endUser: end_user });
    const headers = { 'x-tenon-delegated-token': 'delegated-token-72' };
    const input = [
      { type: 'input_text', text: 'private-prompt-73' },
      { type: 'input_image', media_type: 'image/png', data: PIXEL, filename: 'plan.png' },
    ];
    api.answer = () => ({ found: 'private-output-74' });
    model.queue.push(
      { toolCalls: [{ name: 'read', arguments: { item: 'private-input-75' } }] },
      { error: { status: 500, message: 'private-error-76' } },
      { error: { status: 400, message: 'private-error-76' } },
    );
    const failure = await refusal({ input, end_user }, { token, headers });
    expect(failure.message).not.toContain('private');
    expect(model.requests[2]!.raw).toContain(PIXEL);

    await tenon.services.temporal.workflow
      .getHandle(failure.responseId)
      .result()
      .catch(() => {});
    const history = await historyText(tenon.services, [failure.responseId]);
    expect(history).toContain('PROVIDER_REJECTED');
    const neverKept = [end_user.id, 'delegated-token-72', PIXEL, token];
    for (const text of ['private-', API_SECRET, model.apiKey, ...neverKept])
      expect(history).not.toContain(text);
    for (const text of neverKept) expect(await tablesHolding(tenon.services.db, text)).toEqual([]);
    const { turns } = await tenon.client(token).conversations.get({ conversationId: failure.conversationId });
    expect(turns[0]!.input[0]).toMatchObject({
      content: [input[0], { filename: 'plan.png', width: 1, bytes: 70 }],
    });
  });

  test('a turn with store: false leaves nothing to read', async () => {
    const response = await create({ input: 'unstored-77', store: false });
    expect(textOf(response)).toBe('You said: unstored-77');
    expect(await tablesHolding(tenon.services.db, 'unstored-77')).toEqual([]);
    expect((await agent.send(`/${response.id}`, undefined)).status).toBe(404);
  });
});
