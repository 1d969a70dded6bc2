import { brotliCompressSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { API } from '../../support/gateway.ts';
import { SECRET, answerWith, last, open, upstream } from '../../support/gateway-api.ts';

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
    ['UTF-16 with only its mark', Buffer.from('\ufeff"é"', 'utf16le').swap16(), {}],
    [
      'a mark that contradicts the header',
      '\ufeff"é"',
      { 'content-type': 'application/json; charset=latin1' },
    ],
  ])('%s is read', async (_name, body, headers) => {
    answerWith(body, headers);
    expect(await open().request()).toBe('é');
  });

  test.each([
    ['ISO-8859-1', 'latin1'],
    ['utf-16', 'utf8'],
  ])('XML that declares %s and is in %s is read', async (declared, actual) => {
    const xml = `<?xml version="1.0" encoding="${declared}"?><a>é</a>`;
    answerWith(Buffer.from(xml, actual), { 'content-type': 'application/xml' });
    expect(await open().request({ responseType: 'text' })).toBe(xml);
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

  test('a reply too large for this thread is redacted and refused like any other', async () => {
    const padding = 'é'.repeat(2 ** 20);
    upstream.answer = () => ({ ticket: 'one-time-ticket', echo: SECRET, password: 'p', padding });
    const { request, session } = open();
    const hidden = { ticket: '[REDACTED]', echo: '[REDACTED]', password: '[REDACTED]', padding };
    expect(await request({ sensitiveResponseFields: ['/ticket'] })).toEqual(hidden);
    const output = JSON.stringify(['one-time-ticket', SECRET, padding]);
    expect(JSON.parse(await session.redactJson(output))).toEqual(['[REDACTED]', '[REDACTED]', padding]);

    answerWith(`{"cut":"${padding}`);
    expect((await request()).error).toMatchObject({
      code: 'HTTP_INVALID_RESPONSE',
      source: 'api',
      details: { http: [{ response: { status: 200, bodyOmitted: 'too_large' } }] },
    });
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
    ['unreadable', Buffer.from('\x89PNG\r\n\x1a\n\0\0', 'latin1'), { 'content-type': 'image/png' }],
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
