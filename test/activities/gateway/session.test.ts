import { createHmac, hash } from 'node:crypto';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import getPort from 'get-port';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { createEgress } from '../../../activities/egress/egress.ts';
import { testConnection } from '../../../activities/gateway/connection-test.ts';
import { API, connectionWith, openRun, secretField } from '../../support/gateway.ts';
import { startUpstream } from '../../support/upstream.ts';

const OTHER = 'other.example.test';
const CLOSED = 'closed.example.test';
const SECRET = 'k3y&with+odd"chars/é=1';
const upstream = await startUpstream([API, OTHER, 'acme.example.test']);
const egress = createEgress({
  TENON_TENANT_ROUTES: `${upstream.routes},${CLOSED}=127.0.0.1:${await getPort()}`,
  TENON_ACCOUNT_ROUTES: '',
});
const open = (options = {}, connection = connectionWith({ key: SECRET })) =>
  openRun({ egress }, connection, options);
const last = () => upstream.requests.at(-1)!;
const answerWith = (body, headers = {}, status = 200) => {
  upstream.answer = (_request, response) => response.writeHead(status, headers).end(body);
};
const form = (received) => new Response(received.bytes, { headers: received.headers }).formData();

async function expectRefusal(reply, code, message = '') {
  expect((await reply).error).toMatchObject({
    code,
    source: 'platform',
    message: expect.stringContaining(message),
  });
  expect(upstream.requests).toEqual([]);
}

beforeEach(() => {
  upstream.requests.length = 0;
  upstream.answer = () => ({});
});
afterAll(async () => {
  await egress[Symbol.asyncDispose]();
  await upstream.close();
});

describe('placeholders', () => {
  test('any secret arrives intact in a path, query, form, multipart, JSON or text body', async () => {
    const secrets = fc.string({ unit: 'grapheme', minLength: 1 }).map((text) => `s${text}&+"\n$&`);
    const property = fc.asyncProperty(secrets, async (secret) => {
      const { request, credentials } = open({}, connectionWith({ key: secret }));
      const { key } = credentials;
      const post = (fields) => request({ method: 'POST', ...fields });
      await post({
        url: `https://${API}/a${key}?raw=${encodeURIComponent(key)}`,
        query: { key },
        body: { deep: [key] },
      });
      expect(decodeURIComponent(last().url.pathname)).toBe(`/a${secret}`);
      expect(Object.fromEntries(last().url.searchParams)).toEqual({ raw: secret, key: secret });
      expect(JSON.parse(last().body)).toEqual({ deep: [secret] });
      for (const bodyEncoding of ['form', 'multipart']) {
        await post({ body: { key }, bodyEncoding });
        expect((await form(last())).get('key')).toBe(secret);
      }
      await post({
        body: JSON.stringify({ key }),
        bodyEncoding: 'text',
        headers: { 'Content-Type': 'application/json' },
      });
      expect(JSON.parse(last().body)).toEqual({ key: secret });
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test('a secret in an XML body is escaped', async () => {
    const { request, credentials } = open({}, connectionWith({ key: 'a<b&c' }));
    await request({
      method: 'POST',
      body: `<k>${credentials.key}</k>`,
      bodyEncoding: 'text',
      headers: { 'content-type': 'text/xml' },
    });
    expect(last().body).toBe('<k>a&#60;b&#38;c</k>');
  });

  test('bindings put a secret in a header, query, cookie or nested body field', async () => {
    const { request, credentials } = open({}, connectionWith({ key: SECRET, session: 's%3Aab=;x' }));
    const credential = credentials.key;
    await request({
      method: 'POST',
      headers: { authorization: 'replaced', Cookie: 'theme=dark' },
      body: { login: { user: 'ada' } },
      auth: { credential, header: 'Authorization', prefix: 'Bearer ' },
      credentials: [
        { credential, in: 'query', name: 'api_key' },
        { credential, in: 'body', name: '/login/a~1b' },
        { credential: credentials.session, in: 'cookie', name: 'sid' },
      ],
    });
    expect(last().headers).toMatchObject({
      authorization: `Bearer ${SECRET}`,
      cookie: 'theme=dark; sid=s%3Aab=%3Bx',
    });
    expect(last().url.searchParams.get('api_key')).toBe(SECRET);
    expect(JSON.parse(last().body)).toEqual({ login: { user: 'ada', 'a/b': SECRET } });
  });

  test('Basic works through the option and through btoa', async () => {
    const { request, credentials } = open();
    await request({ basic: { username: 'ada', password: credentials.key } });
    await request({ headers: { Authorization: `Basic ${btoa(`ada:${credentials.key}`)}` } });
    const expected = `Basic ${Buffer.from(`ada:${SECRET}`).toString('base64')}`;
    expect(upstream.requests.map(({ headers }) => headers.authorization)).toEqual([expected, expected]);
  });

  test('a placeholder with any one digit changed is refused', async () => {
    const { request, credentials } = open();
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 32 }),
      fc.integer({ min: 1, max: 15 }),
      async (place, shift) => {
        const digits = Array.from(credentials.key);
        digits[digits.length - place] = ((Number.parseInt(digits.at(-place)!, 16) + shift) % 16).toString(16);
        await expectRefusal(request({ headers: { 'x-key': digits.join('') } }), 'CREDENTIAL_UNAVAILABLE');
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 50 });
  });

  test.each([
    ["another run's placeholder", open().credentials.key],
    ['a field name', 'key'],
    ['an unset field', undefined],
  ])('%s is no credential', async (_name, credential) => {
    await expectRefusal(open().request({ auth: { credential, header: 'x-key' } }), 'CREDENTIAL_UNAVAILABLE');
  });

  test.each([
    ['a host name', (key) => ({ url: `https://${key}.example.test/` })],
    ['a body field name', (key) => ({ method: 'POST', body: { a: { [key]: 1 } } })],
    ['a header name', (key) => ({ headers: { [key]: 'a' } })],
    [
      'base64 content',
      (key) => ({ method: 'POST', bodyEncoding: 'multipart', body: { f: [{ filename: 'a', base64: key }] } }),
    ],
    ['a message to sign', (key) => ({ hmac: { credential: key, message: key, header: 'x-signature' } })],
  ])('a placeholder in %s is refused', async (_name, build) => {
    const { request, credentials } = open();
    await expectRefusal(
      request(build(credentials.key)),
      'HTTP_REQUEST_INVALID',
      'A credential cannot be used',
    );
  });

  test('a secret that no header can carry is refused without being quoted', async () => {
    const { request, credentials } = open({}, connectionWith({ key: 'first\r\nx-second: 1' }));
    const reply = request({ headers: { 'x-key': credentials.key } });
    await expectRefusal(reply, 'HTTP_REQUEST_INVALID', 'x-key');
    expect(JSON.stringify(await reply)).not.toContain('second');
  });

  test('a secret goes only to its own hosts', async () => {
    const { request, credentials } = open(
      {},
      connectionWith({ key: SECRET }, { network: { allowedHosts: [API, OTHER] } }),
    );
    const reply = request({ url: `https://${OTHER}/`, query: { key: credentials.key } });
    await expectRefusal(reply, 'CREDENTIAL_HOST_DENIED', `"key" is approved for ${API}, not for ${OTHER}`);
  });

  test.each(['exchange', 'signing'])('a secret for %s stays out of ordinary requests', async (usage) => {
    const { request, credentials } = open(
      {},
      connectionWith({ key: SECRET }, { setupSchema: [secretField('key', { usage })] }),
    );
    await expectRefusal(request({ query: { key: credentials.key } }), 'CREDENTIAL_USAGE_DENIED');
  });

  test("a delegated field is the user's token, and unavailable without one", async () => {
    const connection = connectionWith({}, { setupSchema: [secretField('user', { type: 'delegated' })] });
    const send = ({ request, credentials }) =>
      request({ headers: { authorization: `Bearer ${credentials.user}` } });
    await expectRefusal(send(open({}, connection)), 'CREDENTIAL_UNAVAILABLE', '"user"');
    await send(open({ delegatedToken: 'token-of-ada' }, connection));
    expect(last().headers.authorization).toBe('Bearer token-of-ada');
  });
});

describe('signing', () => {
  const signer = () =>
    open({}, connectionWith({ key: SECRET }, { setupSchema: [secretField('key', { usage: 'signing' })] }));

  test.each([
    [{}, 'sha256', 'hex'],
    [{ hash: 'SHA-512', encoding: 'base64' }, 'sha512', 'base64'],
  ])('HMAC %j is sent and its echo is redacted', async (options, algorithm, encoding) => {
    upstream.answer = ({ url }) => ({ echo: url.searchParams.get('sig') });
    const { request, credentials } = signer();
    const reply = await request({
      hmac: { credential: credentials.key, message: 'GET /', query: 'sig', prefix: 'v1=', ...options },
    });
    expect(last().url.searchParams.get('sig')).toBe(
      `v1=${createHmac(algorithm, SECRET).update('GET /').digest(encoding)}`,
    );
    expect(reply).toEqual({ echo: 'v1=[REDACTED]' });
  });

  test('a request secret cannot sign', async () => {
    const { request, credentials } = open();
    await expectRefusal(
      request({ hmac: { credential: credentials.key, message: 'a', header: 'x-sig' } }),
      'CREDENTIAL_USAGE_DENIED',
    );
  });

  test.each(['execute-api', 's3'])('SigV4 for %s verifies against what arrived', async (service) => {
    const { request, credentials } = signer();
    const sigv4 = {
      accessKeyId: 'KEYID',
      secretAccessKey: credentials.key,
      sessionToken: 'session',
      region: 'eu-west-1',
      service,
    };
    await request({
      url: `https://${API}/items`,
      method: 'PUT',
      query: { a: 'x y', b: '*' },
      body: { n: 1 },
      sigv4,
    });
    const { headers, url, body } = last();
    const [, scope, names, signature] = /Credential=KEYID\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
      headers.authorization!,
    )!;
    const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
    const canonical = [
      'PUT',
      url.pathname,
      url.search.slice(1),
      lines.join(''),
      names,
      hash('sha256', body),
    ].join('\n');
    const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash('sha256', canonical)].join('\n');
    const expected = [...scope.split('/'), text].reduce(
      (key, part) => createHmac('sha256', key).update(part).digest(),
      `AWS4${SECRET}`,
    );
    expect(signature).toBe(expected.toString('hex'));
    expect(scope).toContain(`/eu-west-1/${service}/aws4_request`);
    expect(names).toContain('x-amz-security-token');
  });
});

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

describe('replies', () => {
  test('integers beyond 2^53 keep every digit both ways, redacted or not', async () => {
    const id = 9_007_199_254_740_993n;
    upstream.answer = ({ body }, response) => response.end(body);
    const { request } = open();
    expect(await request({ method: 'POST', query: { id }, body: { id } })).toEqual({ id });
    expect(last().url.search).toBe(`?id=${id}`);
    expect(await request({ method: 'POST', body: { id, password: 'a' } })).toEqual({
      id,
      password: '[REDACTED]',
    });
  });

  test('NUL and lone surrogates pass through JSON, and do not break a URL', async () => {
    upstream.answer = ({ body }, response) => response.end(body);
    const text = 'a\0\ud800';
    expect(await open().request({ method: 'POST', query: { text }, body: text })).toBe(text);
    expect(last().url.searchParams.get('text')).toBe('a\0\ufffd');
  });

  test.each([
    ['a byte-order mark', '\ufeff"é"', {}],
    ['gzip', gzipSync('"é"'), { 'content-encoding': 'gzip' }],
    ['brotli', brotliCompressSync('"é"'), { 'content-encoding': 'br' }],
    ['Latin-1', Buffer.from('"é"', 'latin1'), { 'content-type': 'application/json; charset=ISO-8859-1' }],
    ['UTF-16', Buffer.from('\ufeff"é"', 'utf16le'), { 'content-type': 'application/json;charset="utf-16"' }],
  ])('%s is read', async (_name, body, headers) => {
    answerWith(body, headers);
    expect(await open().request()).toBe('é');
  });

  test.each([200, 201, 204])('an empty %i with an encoding header is null', async (status) => {
    answerWith('', { 'content-encoding': 'gzip' }, status);
    expect(await open().request()).toBeNull();
  });

  test.each([
    ['text/csv', 'a,b\r\n1,2'],
    ['application/xml', '<a>1</a>'],
    ['text/plain', 'ok'],
  ])('%s is text on request, and otherwise an invalid response', async (type, body) => {
    answerWith(body, { 'content-type': type });
    const { request } = open();
    expect([await request({ responseType: 'text' }), await request({ responseType: 'auto' })]).toEqual([
      body,
      body,
    ]);
    expect((await request()).error).toMatchObject({
      code: 'HTTP_INVALID_RESPONSE',
      source: 'api',
      details: { http: [{ response: { body } }] },
    });
  });

  test('bytes come as base64, without a secret among them', async () => {
    const bytes = (text) => Buffer.concat([Buffer.from([0, 255]), Buffer.from(text)]);
    answerWith(bytes(SECRET), { 'content-type': 'image/png' });
    expect(await open().request({ responseType: 'auto' })).toBe(bytes('[REDACTED]').toString('base64'));
  });

  test('a full response has redacted headers and no cookies', async () => {
    answerWith('[1]', { link: `</?k=${encodeURIComponent(SECRET)}>`, 'set-cookie': 'sid=1' }, 201);
    const reply = await open().request({ fullResponse: true });
    expect(reply).toMatchObject({ status: 201, headers: { link: '</?k=[REDACTED]>' }, body: [1] });
    expect(reply.headers).not.toHaveProperty('set-cookie');
  });

  test('declared sensitive fields are hidden for the rest of the run, and must exist', async () => {
    upstream.answer = () => ({ data: { ticket: 'one-time-ticket' }, copy: 'is one-time-ticket', count: 1 });
    const { request, session } = open();
    expect(await request({ sensitiveResponseFields: ['/data/ticket'] })).toEqual({
      data: { ticket: '[REDACTED]' },
      copy: 'is [REDACTED]',
      count: 1,
    });
    expect(session.redactText('one-time-ticket')).toBe('[REDACTED]');
    const { error } = await open().request({ sensitiveResponseFields: ['/count'] });
    expect(error.code).toBe('HTTP_INVALID_RESPONSE');
    expect(JSON.stringify(error)).not.toContain('one-time');
  });

  test('a reply that grows past the limit is refused, naming it', async () => {
    answerWith(gzipSync(Buffer.alloc(9 * 2 ** 20)), { 'content-encoding': 'gzip' });
    expect((await open().request()).error).toMatchObject({
      code: 'HTTP_INVALID_RESPONSE',
      message: expect.stringContaining('8 MiB'),
    });
  });
});

describe('failures', () => {
  test("an API's error keeps its status and redacted body, and masks the query", async () => {
    answerWith(JSON.stringify({ detail: `bad key ${SECRET}` }), {}, 422);
    const { request, credentials } = open();
    const { error } = await request({
      url: `https://${API}/bot${credentials.key}/a`,
      query: { q: 'private' },
    });
    const failure = {
      source: 'api',
      code: 'HTTP_ERROR',
      message: 'The API answered HTTP 422 Unprocessable Entity.',
    };
    const response = {
      status: 422,
      statusText: 'Unprocessable Entity',
      body: { detail: 'bad key [REDACTED]' },
    };
    const sent = { method: 'GET', url: `https://${API}/bot[REDACTED]/a?q=[REDACTED]` };
    expect(error).toEqual({ ...failure, details: { http: [{ ...failure, request: sent, response }] } });
  });

  test.each([
    ['too_large', 'a'.repeat(65_537), {}],
    ['unreadable', 'not gzip', { 'content-encoding': 'gzip' }],
  ])('an error body that is %s is left out', async (bodyOmitted, body, headers) => {
    answerWith(body, headers, 500);
    const { error } = await open().request();
    expect(error.code).toBe('HTTP_ERROR');
    expect(error.details.http[0].response).toEqual({
      status: 500,
      statusText: 'Internal Server Error',
      bodyOmitted,
    });
  });

  test('the five latest are kept', async () => {
    answerWith('', {}, 404);
    const { request, session } = open();
    for (let index = 0; index < 7; index++) await request({ url: `https://${API}/${index}` });
    expect(session.failures.map((failure) => failure.request!.url.at(-1))).toEqual(['2', '3', '4', '5', '6']);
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

describe('testConnection', () => {
  const connectionTest = {
    kind: 'request',
    url: `https://${API}/me`,
    credentials: [{ credential: 'key', in: 'header', name: 'x-key' }],
  };
  const check = (implementationPlan) =>
    testConnection({ egress }, connectionWith({ key: SECRET }, { implementationPlan }), {
      constraints: { timeoutMs: 60_000, maxHttpCalls: 2 },
    });

  test('sends the fixed request and returns no body', async () => {
    answerWith('<p>not JSON</p>');
    expect(await check({ connectionTest })).toEqual({ ok: true, httpCalls: 1 });
    expect(last().headers['x-key']).toBe(SECRET);
  });

  test('reports a refusal with its status', async () => {
    answerWith('{}', {}, 401);
    expect(await check({ connectionTest })).toMatchObject({
      ok: false,
      error: { source: 'api', details: { http: [{ response: { status: 401 } }] } },
    });
  });

  test('is unavailable without a recipe', async () => {
    await expect(check({ connectionTest: null })).rejects.toMatchObject({
      code: 'CONNECTION_TEST_UNAVAILABLE',
    });
  });
});
