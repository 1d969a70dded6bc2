import { createHmac, hash } from 'node:crypto';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { testConnection } from '../../../activities/gateway/connection-test.ts';
import { API, connectionWith, secretField } from '../../support/gateway.ts';
import {
  OTHER,
  SECRET,
  answerWith,
  egress,
  expectRefusal,
  form,
  last,
  open,
  upstream,
} from '../../support/gateway-api.ts';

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
    [
      'a field name of JSON text',
      (key) => ({ method: 'POST', headers: { 'content-type': 'application/json' }, body: `[{"${key}":1}]` }),
    ],
    [
      'a field name of form text',
      (key) => ({
        method: 'POST',
        headers: { 'content-type': 'application/x-www-form-urlencoded' },
        body: `a=1&${key}=2`,
      }),
    ],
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

  test.each([
    ['execute-api', '/items/a%2520b%253A1'],
    ['aoss', '/items/a%2520b%253A1'],
    ['s3', '/items/a%20b%3A1'],
    ['s3express', '/items/a%20b%3A1'],
    ['s3-object-lambda', '/items/a%20b%3A1'],
  ])('SigV4 for %s verifies against what arrived', async (service, canonicalPath) => {
    const { request, credentials } = signer();
    const sigv4 = {
      accessKeyId: 'KEYID',
      secretAccessKey: credentials.key,
      sessionToken: 'session',
      region: 'eu-west-1',
      service,
    };
    await request({
      url: `https://${API}/items/{id}`,
      path: { id: 'a b:1' },
      method: 'PUT',
      headers: { Authorization: 'replaced', 'User-Agent': 'mine' },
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
      canonicalPath,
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
    expect(names).toBe('accept;content-type;host;x-amz-content-sha256;x-amz-date;x-amz-security-token');
    expect(headers).toMatchObject({ 'x-amz-content-sha256': hash('sha256', body), 'user-agent': 'mine' });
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
