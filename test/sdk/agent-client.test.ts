import { expect, test, vi } from 'vitest';
import { createAgentClient, type Transport, type TransportRequest } from '../../sdk/index.ts';

const response = { id: 'resp_1', conversation_id: 'conv_1', error: null };
const created = { type: 'response.created', response };
const delta = { type: 'response.output_text.delta', delta: 'שלום 😀' };
const completed = { type: 'response.completed', response };

/** Sends a byte at a time, so that every character and line is split. */
function streamOf(...events: unknown[]) {
  const text = events.map((event) => `: ping\r\ndata: ${JSON.stringify(event)}\r\n\r\n`).join('');
  const bytes = ReadableStream.from(Array.from(Buffer.from(text), (byte) => Uint8Array.of(byte)));
  return new Response(bytes, { headers: { 'content-type': 'text/event-stream', 'x-request-id': 'req_1' } });
}
const turnOver = (transport: Transport) =>
  createAgentClient({ agentId: 'help', transport }).createConversation().prepareResponse('Hello');

test('a stream gives its events to every loop, and completes with none', async () => {
  const stream = turnOver(async () => streamOf(created, delta, completed)).stream();
  const during = Array.fromAsync(stream);
  expect(await stream.completed).toEqual(response);
  expect(await during).toEqual([created, delta, completed]);
  expect(await Array.fromAsync(stream)).toEqual(await during);
});

test('a retry repeats the frozen turn, and only a new turn takes the conversation id', async () => {
  const sent: TransportRequest[] = [];
  const transport: Transport = async (request) =>
    sent.push(request) === 1 ? streamOf(created) : streamOf(created, completed);
  const onConversationId = vi.fn();
  const conversation = createAgentClient({ agentId: 'help', transport }).createConversation({
    onConversationId,
  });
  const parts = [{ type: 'input_text' as const, text: 'Hello' }];
  const turn = conversation.prepareResponse(parts, { pageContext: { route: '/a' } });
  await expect(turn.stream().completed).rejects.toMatchObject({
    code: 'STREAM_INTERRUPTED',
    responseId: 'resp_1',
  });
  parts[0]!.text = 'Changed';
  await turn.stream().completed;
  await conversation.restoreResponse(JSON.parse(JSON.stringify(turn.request))).stream().completed;
  await conversation.prepareResponse('More').stream().completed;

  expect(sent[0]).toMatchObject({ input: [{ text: 'Hello' }], pageContext: { route: '/a' } });
  expect(sent.slice(1, 3)).toEqual([sent[0], sent[0]]);
  expect(sent.map(({ conversationId }) => conversationId)).toEqual([
    undefined,
    undefined,
    undefined,
    'conv_1',
  ]);
  expect(sent[3]!.idempotencyKey).not.toBe(sent[0]!.idempotencyKey);
  expect(onConversationId.mock.calls).toEqual([['conv_1']]);
});

const lookupOutcomes = [{ action: 'search', returned_count: 2 }];
const failure = {
  ...response,
  error: { code: 'PROVIDER_TIMEOUT', message: 'Slow.' },
  lookup_outcomes: lookupOutcomes,
};
const busy = { error: { code: 'CONVERSATION_BUSY', message: 'Wait.', requestId: 'req_2' } };

test.each<[string, () => Response, object]>([
  [
    'a failed turn',
    () => streamOf(created, { type: 'response.failed', response: failure }),
    {
      code: 'PROVIDER_TIMEOUT',
      requestId: 'req_1',
      responseId: 'resp_1',
      conversationId: 'conv_1',
      lookupOutcomes,
    },
  ],
  [
    'a refusal',
    () => Response.json(busy, { status: 409, headers: { 'retry-after': '2' } }),
    { code: 'CONVERSATION_BUSY', status: 409, retryAfter: 2, requestId: 'req_2' },
  ],
  [
    "a proxy's error page",
    () => new Response('<html>', { status: 502 }),
    { code: 'UNAVAILABLE', status: 502 },
  ],
  ['a sign-in page', () => new Response('<html>'), { code: 'INVALID_RESPONSE' }],
  ['data that is no event', () => streamOf(created, null), { code: 'INVALID_RESPONSE' }],
  [
    'a final event with no response',
    () => streamOf({ type: 'response.completed' }),
    { code: 'INVALID_RESPONSE' },
  ],
  ['a network fault', () => new URL('') as never, { code: 'UNAVAILABLE' }],
])('%s rejects the loop and `completed` with a typed error', async (_name, reply, fields) => {
  const stream = turnOver(async () => reply()).stream();
  await expect(Array.fromAsync(stream)).rejects.toMatchObject({ name: 'TenonError', ...fields });
  await expect(stream.completed).rejects.toMatchObject(fields);
});

test('an abort in mid-stream is thrown as it is', async () => {
  const stop = new AbortController();
  const body = new ReadableStream(
    {
      start: (controller) =>
        stop.signal.addEventListener('abort', () => controller.error(stop.signal.reason)),
      pull: () => stop.abort(),
    },
    { highWaterMark: 0 },
  );
  const reply = new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  await expect(turnOver(async () => reply).stream({ signal: stop.signal }).completed).rejects.toMatchObject({
    name: 'AbortError',
  });
});

test('the built-in transport sends the key, the identity and bounded context', async () => {
  const fetch = vi.fn<typeof globalThis.fetch>(async () => Response.json(response));
  const options = {
    url: 'https://tenon.test/',
    token: 'key',
    fetch,
    tenantId: 'acme',
    endUser: { id: 'ada' },
  };
  const conversation = createAgentClient({
    agentId: 'help',
    ...options,
    delegatedToken: async () => 'session',
  }).createConversation();
  await conversation
    .prepareResponse('Hello', { idempotencyKey: 'once', pageContext: { visibleResultIds: [1, 1] } })
    .create();

  const [url, init] = fetch.mock.calls[0]!;
  expect(url).toBe('https://tenon.test/api/v1/agents/help/responses');
  expect(init!.headers).toMatchObject({
    authorization: 'Bearer key',
    'idempotency-key': 'once',
    'x-tenon-delegated-token': 'session',
  });
  expect(JSON.parse(init!.body as string)).toEqual({
    input: 'Hello',
    tenant_id: 'acme',
    end_user: { id: 'ada' },
    page_context: { visible_result_ids: ['1'] },
    stream: false,
  });
  expect(conversation.id).toBe('conv_1');
});

test.each([null, ''])('a saved conversation id of %j starts a new conversation', (conversationId) => {
  const conversation = createAgentClient({ agentId: 'support', token: 'key' }).createConversation({
    conversationId,
  });
  expect(conversation.prepareResponse('Hi').request).not.toHaveProperty('conversationId');
});
