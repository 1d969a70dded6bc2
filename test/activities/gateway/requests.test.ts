import { describe, expect, test, vi } from 'vitest';
import { API, connectionWith } from '../../support/gateway.ts';
import {
  CLOSED,
  OTHER,
  answerWith,
  expectRefusal,
  form,
  last,
  open,
  upstream,
} from '../../support/gateway-api.ts';

describe('restrictions', () => {
  test.each([
    `https://${OTHER}/`,
    `https://sub.${API}/`,
    `https://${API}./`,
    `https://${API}:8443/`,
    `http://${API}/`,
    `https://${API}@${OTHER}/`,
    `https://user:password@${API}/`,
  ])('%s is not sent', async (url) => {
    await expectRefusal(open().request({ url }), 'HTTP_REQUEST_DENIED');
  });

  test.each([
    [{ url: '/relative' }, 'complete https://'],
    [{ url: `https://${API}\\@${OTHER}/` }, 'complete https://'],
    [{ method: 'TRACE' }, 'method'],
    [{ params: {} }, 'params'],
    [{ headers: { 'Transfer-Encoding': 'chunked' } }, 'transfer-encoding'],
    [{ headers: { 'x-a': 'b\r\nx-c: d' } }, 'line break'],
    [{ auth: { credential: 'a', header: 'a', query: 'b' } }, 'exactly one'],
    [{ method: 'POST', body: 'a=b', bodyEncoding: 'form' }, 'must be an object'],
    [{ method: 'POST', body: 'a', bodyEncoding: 'text' }, 'Content-Type'],
    [{ url: `https://${API}/a/{id}`, path: { id: '..' } }, '".."'],
  ])('%j is invalid', async (request, message) => {
    await expectRefusal(open().request(request), 'HTTP_REQUEST_INVALID', message);
  });

  test('a request past the size limit is refused', async () => {
    await expectRefusal(
      open().request({ method: 'POST', body: 'a'.repeat(9 * 2 ** 20) }),
      'HTTP_REQUEST_INVALID',
      '8 MiB',
    );
  });

  test('the Host header cannot be set', async () => {
    await expectRefusal(open().request({ headers: { HOST: OTHER } }), 'HTTP_REQUEST_DENIED', 'Host');
  });

  test('HTTP needs the capability', async () => {
    await expectRefusal(
      open({}, connectionWith({}, { capabilities: {} })).request(),
      'HTTP_REQUEST_DENIED',
      'externalHttp',
    );
  });

  test("a host takes one label from the tenant's config", async () => {
    const artifact = { network: { allowedHosts: ['{site}.example.test'] } };
    const { request } = open({}, connectionWith({}, artifact, { config: { site: 'Acme' } }));
    await expectRefusal(request(), 'HTTP_REQUEST_DENIED', 'acme.example.test');
    await request({ url: 'https://{site}.example.test/' });
    expect(last().headers.host).toBe('acme.example.test');
  });

  test.each([
    { method: 'POST' },
    { headers: { 'X-HTTP-Method-Override': 'DELETE' } },
    { query: { _method: 'put' } },
  ])('a read-only resource cannot send %j', async (request) => {
    await expectRefusal(open({ readOnly: true }).request(request), 'HTTP_REQUEST_DENIED', 'read-only');
  });

  test('a redirect is not followed', async () => {
    answerWith('', { location: `https://${API}/elsewhere` }, 302);
    expect((await open().request()).error).toMatchObject({
      code: 'HTTP_ERROR',
      message: expect.stringContaining('Redirects'),
    });
    expect(upstream.requests).toHaveLength(1);
  });

  test('parallel calls cannot pass the call limit', async () => {
    const { request, session } = open({ constraints: { timeoutMs: 60_000, maxHttpCalls: 2 } });
    const replies = await Promise.all([request(), request(), request()]);
    expect(replies.map((reply) => reply.error?.code)).toEqual([undefined, undefined, 'HTTP_CALL_LIMIT']);
    expect([session.httpCalls, upstream.requests.length]).toEqual([2, 2]);
  });

  test('a read ends with the deadline, or with a cancel', async () => {
    upstream.answer = () => undefined;
    expect((await open({ constraints: { timeoutMs: 50, maxHttpCalls: 1 } }).request()).error.code).toBe(
      'TIMEOUT',
    );
    expect((await open({ signal: AbortSignal.timeout(50) }).request()).error.code).toBe('CANCELLED');
  });
});

describe('writes', () => {
  const write = { method: 'POST', body: { a: 1 } };

  test('a write is announced before it leaves, and a read is not', async () => {
    const seen = [];
    const { request, session } = open({
      beforeWrite: async (announced) => void seen.push([announced, upstream.requests.length]),
    });
    await request();
    expect(session.writeState).toBe('none');
    await request({ ...write, query: { a: 1 } });
    expect(seen).toEqual([[{ method: 'POST', url: `https://${API}/?a=[REDACTED]` }, 1]]);
    expect(session.writeState).toBe('answered');
  });

  test('nothing is sent if the announcement fails', async () => {
    const { request } = open({ beforeWrite: () => Promise.reject(new Error('lease lost')) });
    await expect(request(write)).rejects.toThrow('lease lost');
    expect(upstream.requests).toEqual([]);
  });

  test('a lost reply is an unknown outcome, and the code cannot send it again', async () => {
    upstream.answer = (_request, response) => void response.destroy();
    const { request, session } = open();
    expect([(await request(write)).error.code, (await request(write)).error.code]).toEqual([
      'OUTCOME_UNKNOWN',
      'OUTCOME_UNKNOWN',
    ]);
    expect([session.writeState, upstream.requests.length]).toEqual(['unknown', 1]);
    expect((await request()).error.code).toBe('HTTP_NETWORK_ERROR');
  });

  test('a write that never connected is a plain network error', async () => {
    const { request, session } = open({}, connectionWith({}, { network: { allowedHosts: [CLOSED] } }));
    expect((await request({ ...write, url: `https://${CLOSED}/` })).error.code).toBe('HTTP_NETWORK_ERROR');
    expect(session.writeState).toBe('none');
  });

  test('closing during a write makes it unknown at once, and refuses what follows', async () => {
    upstream.answer = () => undefined;
    const { request, session } = open();
    const reply = request(write);
    await vi.waitUntil(() => upstream.requests.length > 0, { timeout: 20_000 });
    expect(session.writeState).toBe('in-flight');
    session.close();
    expect(session.writeState).toBe('unknown');
    expect([(await reply).error.code, (await request()).error.code]).toEqual([
      'OUTCOME_UNKNOWN',
      'CANCELLED',
    ]);
  });

  test('a side-effect-free action posts as a read', async () => {
    const beforeWrite = vi.fn();
    const { request, session } = open({ sideEffectFree: true, beforeWrite });
    await request(write);
    expect([session.writeState, beforeWrite.mock.calls, last().method]).toEqual(['none', [], 'POST']);
  });

  test.each([false, true])(
    'a preview shows the masked request and sends nothing (sideEffectFree: %s)',
    async (sideEffectFree) => {
      const { request, session, credentials } = open({ previewWrites: true, sideEffectFree });
      await request({
        method: 'DELETE',
        query: { id: 7 },
        headers: { authorization: `Bearer ${credentials.key}` },
        body: { key: credentials.key },
      });
      expect(session.preview).toEqual({
        method: 'DELETE',
        url: `https://${API}/?id=7`,
        headers: {
          accept: 'application/json',
          authorization: 'Bearer [REDACTED]',
          'content-type': 'application/json',
        },
        body: '{"key":"[REDACTED]"}',
      });
      expect(upstream.requests).toEqual([]);
    },
  );
});

describe('bodies', () => {
  test('a form repeats arrays, sends objects as JSON, and follows a style', async () => {
    const body = { tag: ['a', 'b'], blocks: { x: 1 }, metadata: { x: [{ y: 1 }] }, none: null };
    await open().request({
      method: 'POST',
      bodyEncoding: 'form',
      body,
      styles: { body: { metadata: { style: 'deepObject' } } },
    });
    expect(decodeURIComponent(last().body)).toBe('tag=a&tag=b&blocks={"x":1}&metadata[x][0][y]=1');
  });

  test('a multipart body carries fields, JSON and files', async () => {
    const files = [
      { filename: 'a"é.bin', base64: 'AP8=' },
      { filename: 'b.csv', contentType: 'text/csv', text: '1\n2' },
    ];
    const headers = { 'Content-Type': 'multipart/form-data' };
    await open().request({
      method: 'POST',
      headers,
      bodyEncoding: 'multipart',
      body: { count: 2, options: { a: true }, files },
    });
    const received = await form(last());
    const [binary, text] = received.getAll('files');
    expect([received.get('count'), received.get('options')]).toEqual(['2', '{"a":true}']);
    expect([binary.name, [...(await binary.bytes())]]).toEqual(['a"é.bin', [0, 255]]);
    expect([text.type, await text.text()]).toEqual(['text/csv', '1\n2']);
  });

  test('a base64 body is sent as bytes', async () => {
    await open().request({
      method: 'PUT',
      bodyEncoding: 'base64',
      body: 'AP8=',
      headers: { 'content-type': 'image/png', 'content-length': 4 },
    });
    expect([...last().bytes]).toEqual([0, 255]);
  });
});

test.each([
  ['application/json', '{"a":1}', undefined, '{"a":1}'],
  ['application/json', '{"a":1}', 'json', '"{\\"a\\":1}"'],
  ['application/json', 'word', undefined, '"word"'],
  ['application/x-www-form-urlencoded', 'a=1', undefined, 'a=1'],
  ['application/x-www-form-urlencoded', { a: 'b c' }, undefined, 'a=b%20c'],
  ['application/xml', '<a/>', undefined, '<a/>'],
])('as %s, the body %j with the encoding %s is sent as %s', async (type, body, bodyEncoding, sent) => {
  await open().request({ method: 'POST', headers: { 'Content-Type': type }, body, bodyEncoding });
  expect([last().headers['content-type'], last().body]).toEqual([type, sent]);
});
