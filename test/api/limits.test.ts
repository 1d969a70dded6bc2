import { once } from 'node:events';
import { createServer, request as send, type ClientRequest, type RequestListener } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { json, text } from 'node:stream/consumers';
import { brotliCompressSync, constants, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Caller } from '../../activities/accounts/caller.ts';
import { createLimiter, openRequestLimits } from '../../activities/accounts/limiter.ts';
import { refusalLimits } from '../../api/refused-credentials.ts';
import { dropStalledClients } from '../../api/stalled-clients.ts';
import { userToken } from '../support/agents.ts';
import { startTenon, type TestTenon } from '../support/stack.ts';

describe('the limiter', () => {
  const accountKey: Caller = { kind: 'account-key', id: 'key_1', accountId: 'a', tenantId: null, scope: {} };
  const user = (userHash: string): Caller => ({
    ...accountKey,
    kind: 'user-token',
    tenantId: 'acme',
    scope: { userHash },
  });
  const admitted = async (times: number, count: (index: number) => Promise<unknown>) => {
    const results = await Promise.allSettled(Array.from({ length: times }, (_, index) => count(index)));
    return results.filter(({ status }) => status === 'fulfilled').length;
  };
  function frozenLimiter() {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    return createLimiter({ TENON_RATE_LIMIT: 5, TENON_USER_RATE_LIMIT: 3 });
  }

  test("a tenant's flood leaves the other tenants of the same key their share, and the limit renews", async () => {
    const limiter = frozenLimiter();
    expect(await admitted(1000, () => limiter.countRun(accountKey, 'acme'))).toBe(5);
    expect(await admitted(5, () => limiter.countRun(accountKey, 'globex'))).toBe(5);
    expect(
      await admitted(5, () => limiter.countRun({ ...accountKey, id: 'key_2', accountId: 'b' }, 'acme')),
    ).toBe(5);
    await expect(
      limiter.countRun({ ...accountKey, id: 'key_3', tenantId: 'acme' }, 'acme'),
    ).rejects.toMatchObject({
      code: 'RATE_LIMITED',
      retryAfter: 1,
      message: expect.stringContaining('TENON_RATE_LIMIT'),
    });
    vi.advanceTimersByTime(1001);
    expect(await admitted(100, (index) => limiter.countRun(accountKey, `tenant-${index}`))).toBe(50);
  });

  test("one user's flood of turns spends nothing of the tenant's", async () => {
    const limiter = frozenLimiter();
    expect(await admitted(1000, () => limiter.countTurn(user('ada'), 'acme'))).toBe(3);
    await expect(limiter.countTurn(user('ada'), 'acme')).rejects.toMatchObject({ retryAfter: 60 });
    expect(await admitted(1000, (index) => limiter.countTurn(user(`user-${index}`), 'acme'))).toBe(247);
  });
});

describe('the API', () => {
  let tenon: TestTenon;
  beforeAll(async () => {
    tenon = await startTenon({ TENON_RATE_LIMIT: '0.01' }, ['api']);
  });
  afterAll(() => tenon.stop());

  function begin(name: string, headers: object, token = tenon.ownerKey) {
    const request = send(`${tenon.url}/api/${name}`, {
      method: 'POST',
      agent: false,
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        connection: 'keep-alive',
        ...headers,
      },
    });
    request.on('error', () => {}).flushHeaders();
    onTestFinished(() => void request.destroy());
    return request;
  }
  async function answerTo(request: ClientRequest) {
    const [reply] = await once(request, 'response');
    return { status: reply.statusCode, headers: reply.headers, body: await json(reply) };
  }
  const tooLarge = {
    status: 413,
    body: { error: { code: 'LIMIT_EXCEEDED', message: expect.stringContaining('1 MiB') } },
  };

  test('refuses a body that is too large without waiting for its end', async () => {
    expect(await answerTo(begin('agents/list', { 'content-length': 2 ** 33 }))).toMatchObject(tooLarge);
    const chunked = begin('agents/list', {});
    chunked.write(Buffer.alloc(2 ** 21, ' '));
    expect(await answerTo(chunked)).toMatchObject(tooLarge);
  });

  test.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', (data: Buffer) => brotliCompressSync(data, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })],
  ])('reads %s, and limits what it inflates to', async (encoding, compress) => {
    const post = (data: Buffer) =>
      answerTo(begin('agents/list', { 'content-encoding': encoding }).end(compress(data)));
    expect(await post(Buffer.from('{}'))).toMatchObject({ status: 200 });
    expect(await post(Buffer.alloc(2 ** 25, ' '))).toMatchObject(tooLarge);
  });

  test("counts a tenant's runs over REST and MCP together, and limits nothing else by them", async () => {
    const run = (tenantId: string) => tenon.post('run', { tenantId, implementationId: 'missing' });
    const { token } = await tenon.owner.issueKey({ role: 'execute', tenantId: 'acme' });
    expect((await run('acme')).status).toBe(404);
    const overRest = await run('acme');
    const overMcp = await fetch(`${tenon.url}/mcp`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'missing' } }),
    });
    for (const reply of [overRest, overMcp]) {
      expect(reply.status).toBe(429);
      expect(Number(reply.headers.get('retry-after'))).toBeGreaterThan(0);
    }
    expect((await run('globex')).status).toBe(404);
    expect((await tenon.post('list', {}, token)).status).toBe(200);
  });

  test('answers a bad key that keeps coming with 429, and still serves a good one', async () => {
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
    onTestFinished(() => clock.mockRestore());
    await Promise.all(Array.from({ length: refusalLimits.credential }, () => tenon.post('list', {}, 'bad')));
    const { status, headers } = await tenon.post('list', {}, 'bad');
    expect([status, headers.get('retry-after')]).toEqual([429, '1']);
    expect((await tenon.post('agents/list', {})).status).toBe(200);
  });

  test('refuses deep nesting by name', async () => {
    const reply = await answerTo(begin('agents/list', {}).end('['.repeat(100_000)));
    expect(reply).toMatchObject({
      status: 413,
      body: { error: { message: expect.stringContaining('128 levels') } },
    });
  });

  test("limits one user's open requests, and frees the places of those that go away", async () => {
    const [ada, bob] = await Promise.all(
      ['ada', 'bob'].map((id) => userToken(tenon.owner, { endUser: { id } })),
    );
    const check = (token: string) => tenon.post('agents/access', { agentId: 'help' }, token);
    const held = Array.from({ length: openRequestLimits.user + 1 }, () => begin('agents/access', {}, ada));
    expect(await Promise.any(held.map(answerTo))).toMatchObject({
      status: 429,
      headers: { 'retry-after': '1' },
      body: { error: { code: 'RATE_LIMITED' } },
    });
    expect((await check(bob!)).status).toBe(200);
    for (const request of held) request.destroy();
    await expect.poll(async () => (await check(ada!)).status).toBe(200);
  });
});

describe('a stalled client', () => {
  const STALL_MS = 200;
  async function dial(listener: RequestListener, head: string) {
    const server = createServer(listener);
    dropStalledClients(server, STALL_MS);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const socket = connect((server.address() as AddressInfo).port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void (socket.destroy(), server.close()));
    socket.write(`${head}\r\nhost: test\r\nconnection: close\r\n\r\n`);
    return socket;
  }

  test('is told so when its body stops coming', async () => {
    const socket = await dial((request) => request.resume(), 'POST / HTTP/1.1\r\ncontent-length: 10');
    expect(await text(socket)).toMatch(/^HTTP\/1.1 408 .*REQUEST_TIMEOUT/s);
  });

  test('is dropped when it does not read, though the stream goes on', async () => {
    const { promise: closed, resolve } = Promise.withResolvers<boolean>();
    await dial((_request, response) => {
      response.write(Buffer.alloc(2 ** 25));
      const writing = setInterval(() => response.write('more'), 20);
      response.on('close', () => (clearInterval(writing), resolve(response.writableFinished)));
    }, 'GET / HTTP/1.1');
    expect(await closed).toBe(false);
  });

  test('is not one whose body the server has yet to read', async () => {
    const size = 2 ** 22;
    const socket = await dial(
      (request, response) => setTimeout(() => request.resume().on('end', () => response.end()), STALL_MS * 3),
      `POST / HTTP/1.1\r\ncontent-length: ${size}`,
    );
    socket.write(Buffer.alloc(size));
    expect(await text(socket)).toMatch(/^HTTP\/1.1 200 /);
  });

  test('is not one that waits for a slow answer', async () => {
    const socket = await dial(
      (_request, response) => setTimeout(() => response.end('done'), STALL_MS * 3),
      'GET / HTTP/1.1',
    );
    expect(await text(socket)).toMatch(/^HTTP\/1.1 200 .*done$/s);
  });
});
