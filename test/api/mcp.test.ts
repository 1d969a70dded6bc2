import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startTenon, type TestTenon } from '../support/stack.ts';
import {
  API_HOST,
  artifactOf,
  computationOf,
  createDraft,
  publishTool,
  resourceOf,
} from '../support/tools.ts';
import { startUpstream } from '../support/upstream.ts';

const sum = resourceOf('sum', {
  readOnly: true,
  inputSchema: {
    type: 'object',
    properties: { a: { type: 'integer' }, 'b[0]': { type: 'integer' } },
    required: ['a'],
  },
  outputSchema: { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] },
});
const letters = resourceOf('letters', {
  inputSchema: { type: 'string' },
  outputSchema: { type: 'array', items: {} },
});
const computing = computationOf(
  `export default (input, ctx) => ctx.resource === 'letters' ? [...input] : { total: 'b[0]' in input ? input.a + input['b[0]'] : input.a };`,
  { extensionKey: 'maths', resources: [sum, letters] },
);

let tenon: TestTenon;
let upstream: Awaited<ReturnType<typeof startUpstream>>;
let key: string;

const keyFor = async (tenantId: string) => (await tenon.owner.issueKey({ tenantId, role: 'execute' })).token;

beforeAll(async () => {
  upstream = await startUpstream([API_HOST]);
  tenon = await startTenon({ TENON_TENANT_ROUTES: upstream.routes });
  await publishTool(tenon.owner, { artifact: computing, inputs: { sum: { a: 1 }, letters: 'a' } });
  await publishTool(tenon.owner);
  await createDraft(tenon.owner, { artifact: artifactOf({ resources: [resourceOf('unpublished')] }) });
  key = await keyFor('acme');
});
afterAll(() => Promise.all([tenon.stop(), upstream.close()]));

async function connect({ token = key, query = '', mode = 'auto' as 'auto' | 'legacy' } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`/mcp${query}`, tenon.url), { requestInit }),
  );
  onTestFinished(() => client.close());
  return client;
}

const namesOf = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);

function post(body: string, headers: Record<string, string> = {}, query = '') {
  const usual = {
    authorization: `Bearer ${key}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  return fetch(`${tenon.url}/mcp${query}`, { method: 'POST', headers: { ...usual, ...headers }, body });
}

describe.each([
  ['auto', '2026-07-28', ['h', 'i']],
  ['legacy', '2025-11-25', { result: ['h', 'i'] }],
] as const)('the official client in %s mode', (mode, revision, structuredList) => {
  test('lists what is published, with hints', async () => {
    const client = await connect({ mode });
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    const { tools } = await client.listTools();
    expect(tools.map(({ name, annotations }) => [name, annotations!.readOnlyHint])).toEqual([
      ['sum', true],
      ['letters', false],
      ['read', true],
      ['write', false],
    ]);
    expect(tools[0]!.outputSchema).toEqual(sum.outputSchema);
  });

  test('calls tools and gets structured output', async () => {
    const client = await connect({ mode });
    const alias = Object.keys((await client.listTools()).tools[0]!.inputSchema.properties!)[1]!;
    expect(await client.callTool({ name: 'sum', arguments: { a: 1, [alias]: 2 } })).toMatchObject({
      structuredContent: { total: 3 },
      content: [{ type: 'text', text: '{"total":3}' }],
    });
    expect(
      (await client.callTool({ name: 'letters', arguments: { input: 'hi' } })).structuredContent,
    ).toEqual(structuredList);
  });

  test('gets bad input as a result that a model can act on, and an unknown tool as an error', async () => {
    const client = await connect({ mode });
    expect(await client.callTool({ name: 'sum', arguments: { a: 'one' } })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/INVALID_INPUT.*must be integer/) }],
    });
    await expect(client.callTool({ name: 'unpublished' })).rejects.toMatchObject({ code: -32602 });
  });
});

test('an integer beyond 2^53 keeps every digit, both ways', async () => {
  const reply = await post(
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"sum","arguments":{"a":9007199254740993}}}',
  );
  expect(await reply.text()).toContain('"structuredContent":{"total":9007199254740993}');
});

test('a write with an idempotency key is sent once, and one at another version not at all', async () => {
  const client = await connect();
  const before = upstream.requests.length;
  const call = { name: 'write', arguments: { a: 1 } };
  await client.callTool({ ...call, _meta: { 'tenon/idempotencyKey': 'once' } });
  await client.callTool({ ...call, _meta: { 'tenon/idempotencyKey': 'once' } });
  const stale = await client.callTool({ ...call, _meta: { 'tenon/version': 2 } });
  expect(stale).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('VERSION_CONFLICT') }],
  });
  expect(upstream.requests).toHaveLength(before + 1);
});

test.each([
  ['cancels a call', 'auto', {}, ['GET']],
  [
    'leaves a call with an idempotency key to finish',
    'auto',
    { 'tenon/idempotencyKey': 'k' },
    ['GET', 'POST'],
  ],
  ['leaves a call of an older revision to finish', 'legacy', {}, ['GET', 'POST']],
] as const)('a client that hangs up %s', async (tenantId, mode, _meta, methods) => {
  const code = `export default async (input, ctx) => {
    await ctx.http.request({ url: 'https://${API_HOST}/' });
    return ctx.http.request({ url: 'https://${API_HOST}/', method: 'POST' });
  };`;
  const artifact = artifactOf({ extensionKey: 'patient', resources: [resourceOf('both')], code });
  await publishTool(tenon.owner, { tenantId, artifact });
  // Longer than the test may take, so that only a cancellation can end the request.
  await tenon.owner.setLimits({ extensionKey: 'patient', constraints: { timeoutMs: 120_000 } });
  const client = await connect({ token: await keyFor(tenantId), mode });
  const [arrived, reply, closed] = [1, 2, 3].map(() => Promise.withResolvers());
  upstream.requests.length = 0;
  upstream.answer = (_request, response) => {
    response.once('close', closed.resolve);
    arrived.resolve();
    return reply.promise;
  };
  const call = client.callTool({ name: 'both', _meta }).catch(() => 'hung up');
  await arrived.promise;
  await client.close();
  expect(await call).toBe('hung up');
  // A round trip, by which Tenon has seen the connection close.
  await namesOf(await connect());
  if (methods.length === 1) await closed.promise;
  reply.resolve({});
  await expect.poll(() => upstream.requests.map(({ method }) => method)).toEqual(methods);
  upstream.answer = () => ({});
});

test('the list has one page, so a cursor is refused', async () => {
  await expect((await connect()).listTools({ cursor: 'next' })).rejects.toMatchObject({ code: -32602 });
});

test('the client takes any output that Tenon took, whatever its format and after redaction', async () => {
  const properties = {
    format: { type: 'array', items: { type: 'string', format: 'date-time' } },
    password: { type: 'string', maxLength: 8 },
    api_key: { type: 'string', minLength: 12, const: 'abcdefghijkl' },
    secret: { type: 'string', enum: ['present', 'absent'] },
  };
  const resources = [resourceOf('times', { outputSchema: { type: 'object', properties } })];
  const output = { format: ['9 May'], password: 'hunter22', api_key: 'abcdefghijkl', secret: 'present' };
  const artifact = computationOf(`export default () => (${JSON.stringify(output)});`, { resources });
  await publishTool(tenon.owner, { tenantId: 'formats', artifact });
  const client = await connect({ token: await keyFor('formats') });
  await client.listTools();
  expect((await client.callTool({ name: 'times' })).structuredContent).toEqual({
    format: ['9 May'],
    password: '[REDACTED]',
    api_key: '[REDACTED]',
    secret: '[REDACTED]',
  });
});

test.each(['auto', 'legacy'] as const)(
  'the client in %s mode takes an output in which a number or a name was redacted',
  async (mode) => {
    const closed = { type: 'object', required: ['a4821'], additionalProperties: false };
    const properties = {
      pin: { type: 'integer', minimum: 1 },
      choice: { type: ['number', 'null'], enum: [4821, null] },
      either: { anyOf: [{ type: 'integer', const: 4821 }, { type: 'boolean' }] },
      list: { type: 'array', items: { type: 'number' }, const: [4821, 7] },
      closed: { ...closed, properties: { a4821: { type: 'boolean' } } },
      counts: { type: 'object', additionalProperties: { type: 'integer' } },
      a4821: { type: 'boolean' },
    };
    const outputSchema = { ...closed, properties, additionalProperties: { type: 'null' } };
    const outputWith = (pin: unknown) => ({
      pin,
      choice: pin,
      either: pin,
      list: [pin, 7],
      closed: { [`a${pin}`]: true },
      counts: { b: pin },
      [`a${pin}`]: true,
    });
    const artifact = artifactOf({
      setupSchema: [{ key: 'pin', label: 'PIN', type: 'secret', required: true, hosts: [API_HOST] }],
      resources: [resourceOf('account', { outputSchema })],
      code: `export default () => (${JSON.stringify(outputWith(4821))});`,
    });
    await publishTool(tenon.owner, { tenantId: mode, artifact, secrets: { pin: '4821' } });
    const client = await connect({ token: await keyFor(mode), mode });
    await client.listTools();
    expect((await client.callTool({ name: 'account' })).structuredContent).toEqual(outputWith('[REDACTED]'));
  },
);

test('a call counts once against the rate limit', async () => {
  const client = await connect();
  using counted = vi.spyOn(tenon.services.limiter, 'countRun');
  expect((await client.callTool({ name: 'sum', arguments: { a: 1 } })).structuredContent).toEqual({
    total: 1,
  });
  expect(counted).toHaveBeenCalledOnce();
});

test('the address narrows what is listed and what can be called', async () => {
  const client = await connect({ query: '?extensionKey=tools&readOnly=true' });
  expect(await namesOf(client)).toEqual(['read']);
  await expect(client.callTool({ name: 'write' })).rejects.toMatchObject({ code: -32602 });
  await expect(client.callTool({ name: 'sum' })).rejects.toMatchObject({ code: -32602 });
  expect(
    await namesOf(await connect({ token: tenon.ownerKey, query: '?tenantId=acme&extensionKey=maths' })),
  ).toEqual(['sum', 'letters']);
});

test('a tenant has only its own tools, and a change shows at once', async () => {
  const client = await connect({ token: await keyFor('globex') });
  expect(await namesOf(client)).toEqual([]);
  await expect(client.callTool({ name: 'sum', arguments: { a: 1 } })).rejects.toMatchObject({ code: -32602 });

  const publish = (answer: number) =>
    publishTool(tenon.owner, {
      tenantId: 'globex',
      artifact: computationOf(`export default () => ${answer}`),
    });
  const [first] = [await publish(1), await publish(2)];
  const answers = (await namesOf(client)).map(
    async (name) => (await client.callTool({ name })).structuredContent,
  );
  expect(await Promise.all(answers)).toEqual([1, 2]);
  await first.tools.authoring.disable(first.target);
  expect(await namesOf(client)).toEqual(['compute']);
});

test('requests that may not be served are refused before the protocol sees them', async () => {
  const list = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}';
  for (const [authorization, challenge] of [
    ['', 'Bearer realm="Tenon"'],
    ['Bearer unknown', 'Bearer realm="Tenon", error="invalid_token"'],
  ]) {
    const { status, headers } = await post(list, { authorization });
    expect([status, headers.get('www-authenticate')]).toEqual([401, challenge]);
  }
  const refused = await Promise.all([
    post(list, { origin: 'https://elsewhere.example.test' }),
    post(list, { 'x-tenon-tenant-id': 'globex' }),
    post(list, { authorization: `Bearer ${tenon.ownerKey}` }),
    post(list, {}, '?readonly=true'),
    post('{"jsonrpc":'),
    post('['.repeat(1000)),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 400, 400, 400, 400]);
});
