import { APIError } from 'openai';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { connectProvider, createModel } from '../../../activities/models/model.ts';
import { toProviderError } from '../../../activities/models/provider-errors.ts';
import { outputText, readArguments } from '../../../activities/models/results.ts';
import { protocols, startModelServer } from '../../support/model-server.ts';

const server = await startModelServer();
afterAll(server.close);

const say = (text, role = 'user') => ({ type: 'message', role, content: [{ type: 'text', text }] });
const history = [say('Hi')];
const lastRequest = () => server.requests.at(-1)!;
const answered = (output) => [
  ...history,
  ...output,
  ...output
    .filter(({ type }) => type === 'tool_call')
    .map(({ callId }) => ({ type: 'tool_result', callId, output: 'done' })),
];

describe.each(protocols)('%s', (provider) => {
  const usualName = provider === 'anthropic' ? 'claude-sonnet-5' : 'gpt-5.4';
  async function call(request, options = {}, { name = usualName, apiKey = server.apiKey } = {}) {
    const baseUrl = provider === 'anthropic' ? server.url : `${server.url}/v1`;
    const client = await connectProvider(provider, { baseUrl, apiKey });
    return createModel({ source: 'platform', provider, name }, client).call(request, options);
  }

  test('streams items one after another, with usage', async () => {
    server.queue.push({
      reasoning: 'Hm',
      text: ['He', 'llo'],
      usage: { input: 50, cached: 30, output: 7, reasoning: 2 },
    });
    const events = [];
    const result = await call(
      { instructions: 'Be kind', history },
      { onEvent: (event) => events.push(event) },
    );
    expect(events.map(({ type, index }) => `${type} ${index}`)).toEqual([
      'item_started 0',
      'reasoning_delta 0',
      'item_done 0',
      'item_started 1',
      'text_delta 1',
      'text_delta 1',
      'item_done 1',
    ]);
    expect(outputText(result.output)).toBe('Hello');
    expect(result).toMatchObject({
      finish: 'stop',
      usage: { inputTokens: 50, cachedInputTokens: 30, outputTokens: 7, reasoningTokens: 2 },
    });
    expect(lastRequest()).toMatchObject({ instructions: 'Be kind', prompt: 'Hi' });
    expect(lastRequest().body.store).toBe(provider === 'anthropic' ? undefined : false);
  });

  test('aliases names and schemas both ways, and keeps long integers', async () => {
    const tools = [
      {
        name: 'crm.find people',
        inputSchema: {
          type: 'object',
          properties: { $top: { type: 'integer', maximum: 2n ** 63n }, tags: { type: 'array' } },
        },
      },
      { name: 'either', inputSchema: { anyOf: [{ type: 'string' }, { type: 'number' }] } },
    ];
    server.queue.push(({ tools: [first] }) => ({
      toolCalls: [
        {
          name: first.name,
          arguments: { [Object.keys(first.schema.properties)[0]]: 9007199254740993n },
          id: `odd.id:${'x'.repeat(70)}`,
        },
        { name: 'either', arguments: { input: 'a' } },
      ],
    }));
    const { output, finish } = await call({ history, tools });
    expect(finish).toBe('tool_calls');
    expect(output).toMatchObject([
      { name: 'crm.find people', arguments: '{"$top":9007199254740993}' },
      { name: 'either', arguments: '"a"' },
    ]);
    await call({
      history: answered(output),
      tools,
      toolChoice: { name: 'crm.find people' },
      reasoning: { effort: 'low' },
    });
    expect(lastRequest().results).toHaveLength(2);
    expect(lastRequest().raw).toContain('9007199254740993');
  });

  test("shows every digit of the numbers in a tool's schema and in a format", async () => {
    const schemaOf = (id) => ({
      type: 'object',
      properties: { id: { type: 'integer', enum: [id] } },
      required: ['id'],
      additionalProperties: false,
    });
    for (const strict of [false, true]) {
      await call({
        history,
        tools: [{ name: 'post', inputSchema: schemaOf(1234567890123456789n) }],
        format: { type: 'json_schema', name: 'choice', strict, schema: schemaOf(1234567890123456781n) },
      });
      expect(
        lastRequest()
          .raw.match(/123456789\d+/g)!
          .toSorted(),
      ).toEqual(['1234567890123456781', '1234567890123456789']);
    }
  });

  test('reads empty arguments as an empty object, and carries on after malformed ones', async () => {
    const tools = [{ name: 'list', inputSchema: { type: 'object' } }];
    server.queue.push({
      toolCalls: [
        { name: 'list', arguments: '' },
        { name: 'list', arguments: '{"a":' },
      ],
    });
    const { output } = await call({ history, tools });
    expect(output.map(readArguments)).toMatchObject([{ ok: true, input: {} }, { ok: false }]);
    expect((await call({ history: answered(output), tools })).finish).toBe('stop');
  });

  test('returns reasoning only to the model that wrote it', async () => {
    server.queue.push({ reasoning: 'Look it up', toolCalls: [{ name: 'list' }] });
    const { output } = await call({ history });
    const sentReasoning = async (items, options?) => {
      await call({ history: items }, {}, options);
      return lastRequest().entries.filter(({ type }) => type === 'reasoning').length;
    };
    expect(await sentReasoning(answered(output))).toBe(1);
    expect(await sentReasoning(answered(output), { name: 'another' })).toBe(0);
    expect(await sentReasoning([...history, output[0], say('Never mind')])).toBe(0);
  });

  test('goes on when what came before its reasoning has changed', async () => {
    const tools = [{ name: 'list', inputSchema: { type: 'object' } }];
    const step = { reasoning: 'Look it up', toolCalls: [{ name: 'list' }] };
    const sentReasoning = () => lastRequest().entries.filter(({ type }) => type === 'reasoning').length;
    server.queue.push(step, step);
    const first = answered((await call({ history, tools })).output);
    const changed = { instructions: 'Be brief', tools };
    const second = answered((await call({ ...changed, history: first })).output).slice(1);
    await call({ ...changed, history: [...first, ...second] });
    expect(sentReasoning()).toBe(provider === 'anthropic' ? 1 : 2);
    await call({ tools, history: [say('The page'), ...first, ...second] });
    expect(sentReasoning()).toBe(provider === 'anthropic' ? 0 : 2);
  });

  test('takes messages in any order of roles', async () => {
    server.queue.push({ toolCalls: [{ name: 'list' }] });
    const { output } = await call({ history });
    await call({ history: [say('The page'), ...answered(output), say('Be brief', 'system'), say('Again')] });
    expect(lastRequest().raw).toMatch(/The page.*Hi.*done.*Again/);
    expect(lastRequest().raw).toContain('Be brief');
    expect((await call({ history: [...history, say('Well', 'assistant')] })).finish).toBe('stop');
  });

  test('leaves out a pattern with lookaround, and keeps others', async () => {
    const input = z.object({ to: z.string().regex(/^(?!\.)/), pattern: z.string().regex(/^A-/) });
    await call({ history, tools: [{ name: 'mail', inputSchema: z.toJSONSchema(input) }] });
    expect(lastRequest().tools[0].schema.properties).toEqual({
      to: { type: 'string' },
      pattern: { type: 'string', pattern: '^A-' },
    });
  });

  test("keeps parallel calls apart, also in Ollama's way of sending them", async () => {
    const toolCalls = ['{"page":1}', '{"page":2}'].map((input) => ({ name: 'list', arguments: input }));
    server.queue.push({ toolCalls });
    expect((await call({ history }, {}, { name: 'qwen3:8b' })).output).toMatchObject(toolCalls);
  });

  test('sends images', async () => {
    const images = ['data:image/png;base64,AAAA', 'https://images.example.test/a.png'];
    await call({
      history: [{ type: 'message', role: 'user', content: images.map((url) => ({ type: 'image', url })) }],
    });
    expect(lastRequest().entries).toMatchObject([{ images }]);
  });

  test.each([usualName, 'gpt-4.1', 'claude-haiku-4-5'])(
    'leaves out the options that %s refuses',
    async (name) => {
      const options = {
        temperature: 0.2,
        topP: 0.9,
        maxOutputTokens: 5,
        reasoning: { effort: 'medium' },
        format: { type: 'json_object' },
      };
      await call(
        { history, ...options, tools: [], toolChoice: 'auto', cacheKey: 'k'.repeat(100) },
        {},
        { name },
      );
      expect(lastRequest().raw.includes('medium')).toBe(
        name === usualName || (provider === 'anthropic' && name === 'gpt-4.1'),
      );
    },
  );

  test('asks for prompt caching and structured output', async () => {
    const schema = {
      type: 'object',
      properties: { verdict: { type: 'string' } },
      required: ['verdict'],
      additionalProperties: false,
    };
    for (const strict of [true, false]) {
      await call({
        history,
        cacheKey: 'conversation',
        format: { type: 'json_schema', name: 'answer', schema, strict },
      });
      expect(lastRequest().raw).toContain('verdict');
      expect(lastRequest().body).toHaveProperty(
        provider === 'anthropic' ? 'cache_control' : 'prompt_cache_key',
      );
    }
  });

  test('reports a cut reply and a refusal', async () => {
    server.queue.push({ text: '{"a', finish: 'length' }, { refusal: 'No.' });
    expect([(await call({ history })).finish, (await call({ history })).finish]).toEqual([
      'length',
      provider === 'anthropic' ? 'content_filter' : 'refusal',
    ]);
  });

  test.each([
    [{ error: { status: 429, retryAfter: 7 } }, { code: 'PROVIDER_RATE_LIMITED', retryAfter: 7 }],
    [
      { error: { status: 529, retryAfter: 'Wed, 21 Oct 2015 07:28:00 GMT' } },
      { code: 'PROVIDER_UNAVAILABLE', retryAfter: 0 },
    ],
    [
      { error: { status: 404, message: 'No such model.' } },
      { code: 'PROVIDER_REJECTED', message: expect.stringContaining('404: No such model.') },
    ],
    [
      { error: { status: 400, message: 'prompt is too long: 300000 tokens' } },
      { code: 'CONTEXT_LENGTH_EXCEEDED' },
    ],
    [{ text: 'Hal', after: 'drop' }, { code: 'PROVIDER_UNAVAILABLE' }],
    [{ text: 'Hal', after: 'error' }, { code: 'PROVIDER_UNAVAILABLE' }],
  ])('names the failure %j, after one request', async (reply, expected) => {
    const before = server.requests.length;
    server.queue.push(reply);
    await expect(call({ history })).rejects.toMatchObject(expected);
    expect(server.requests.length - before).toBe(1);
  });

  test('never repeats a key that the provider quotes', async () => {
    const error = await call({ history }, {}, { apiKey: 'wrong-key' }).catch((failure) => failure);
    expect(error.code).toBe('PROVIDER_AUTH_FAILED');
    expect(error.message).toMatch(/_API_KEY/);
    expect(error.message).not.toContain('wrong-key');
  });

  test('hangs up when it is aborted', async () => {
    server.queue.push({ text: 'Hal', after: 'hang' });
    const [controller, onEvent, reason] = [new AbortController(), vi.fn(), new Error('stopped')];
    const calling = call({ history }, { signal: controller.signal, onEvent });
    await vi.waitUntil(() => onEvent.mock.calls.length === 2, 10_000);
    controller.abort(reason);
    await expect(calling).rejects.toBe(reason);
    await lastRequest().closed;
  });
});

test.each([
  ['claude-sonnet-5', 'tool', 'Hi'],
  ['claude-opus-4-5-20251101', 'tool', 'Hi'],
  ['claude-sonnet-5-5', 'auto', 'Hi\n\nAnswer by calling the tool list.'],
])('gets a named call from %s with the choice %s', async (name, type, prompt) => {
  const tools = [{ name: 'list', inputSchema: { type: 'object' } }];
  const client = await connectProvider('anthropic', { baseUrl: server.url, apiKey: server.apiKey });
  await createModel({ source: 'platform', provider: 'anthropic', name }, client).call({
    history,
    tools,
    toolChoice: { name: 'list' },
  });
  expect(lastRequest()).toMatchObject({ prompt, body: { tool_choice: { type } } });
});

test.each([
  ['PROVIDER_UNAVAILABLE', 'server_error vector_store_timeout api_error overloaded_error timeout_error'],
  ['PROVIDER_RATE_LIMITED', 'rate_limit_exceeded rate_limit_error'],
  ['PROVIDER_AUTH_FAILED', 'authentication_error permission_error'],
  ['PROVIDER_REJECTED', 'invalid_prompt bio_policy data_residency_mismatch billing_error not_found_error'],
  ['PROVIDER_REJECTED', 'image_too_large unsupported_image_media_type failed_to_download_image'],
])('an error inside a stream is %s for %s', (expected, codes) => {
  for (const code of codes.split(' ')) {
    const error = new APIError(undefined, { code, message: 'No.' }, undefined, undefined);
    expect(toProviderError(error, { source: 'platform', provider: 'openai', name: 'm' }, 'key').code).toBe(
      expected,
    );
  }
});
