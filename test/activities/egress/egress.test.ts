import { subscribe } from 'node:diagnostics_channel';
import type { ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { createEgress } from '../../../activities/egress/egress.ts';
import { startUpstream, type Answer } from '../../support/upstream.ts';

const upstream = await startUpstream(['api.test']);
const egress = createEgress({
  TENON_TENANT_ROUTES: `${upstream.routes},misnamed.test=127.0.0.1:${upstream.port}`,
  TENON_ACCOUNT_ROUTES: `localhost:${upstream.port}=127.0.0.1:${upstream.port}`,
});
const request = (url: string, fields = {}) =>
  egress.tenant.request({ url, signal: AbortSignal.timeout(20_000), ...fields });

beforeEach(() => void (upstream.requests.length = 0));
afterAll(async () => {
  await egress[Symbol.asyncDispose]();
  await upstream.close();
});

test('connections are kept and used again', async () => {
  const ports = new Set();
  upstream.answer = (_request, response) => ports.add(response.socket!.remotePort).size;
  for (let index = 0; index < 10; index++) await request('https://api.test/');
  expect(ports.size).toBeLessThanOrEqual(2);
});

test('a routed host must still show its own certificate', async () => {
  const failure = { reason: 'network', sent: false, message: expect.stringContaining('certificate') };
  await expect(request('https://misnamed.test/')).rejects.toMatchObject(failure);
});

test("the account's routes are closed to tenants", async () => {
  const url = `https://localhost:${upstream.port}/`;
  expect(egress.account.check(url).href).toBe(url);
  await expect(request(url)).rejects.toMatchObject({ reason: 'denied' });
  await expect(egress.tenant.fetch(url)).rejects.toMatchObject({ reason: 'denied' });
  expect(upstream.requests).toEqual([]);
});

test('neither interface follows a redirect or sets Host', async () => {
  upstream.answer = (_request, response) => response.writeHead(307, { location: '/next' }).end();
  expect([
    (await request('https://api.test/')).status,
    (await egress.tenant.fetch('https://api.test/')).status,
  ]).toEqual([307, 307]);
  const headers = { Host: 'other.test' };
  await expect(request('https://api.test/', { headers })).rejects.toMatchObject({ reason: 'denied' });
  await expect(egress.tenant.fetch('https://api.test/', { headers })).rejects.toMatchObject({
    reason: 'denied',
  });
  expect(upstream.requests).toHaveLength(2);
});

test('a reply is cut off at the limit', async () => {
  upstream.answer = () => 'a'.repeat(4096);
  await expect(request('https://api.test/', { maxBytes: 1024 })).rejects.toMatchObject({
    reason: 'too_large',
    sent: true,
  });
});

describe.each(['request', 'fetch'])('through %s', (way) => {
  const put = (): Promise<{ status: number }> => {
    const fields = { method: 'PUT', body: 'é' };
    return way === 'fetch'
      ? egress.tenant.fetch('https://api.test/', fields)
      : request('https://api.test/', fields);
  };
  const raw = (text: string) => (_request: unknown, response: ServerResponse) =>
    void response.socket!.end(`HTTP/1.1 ${text}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`);

  test.each<[string, Answer, number | RegExp]>([
    ['a closed connection', (_request, response) => void response.destroy(), /closed the connection/],
    ['421', raw('421 Misdirected Request'), 421],
    ['401', raw('401 Unauthorized\r\nwww-authenticate: Basic'), 401],
    ['early hints', raw('103 Early Hints\r\n\r\nHTTP/1.1 200 OK'), 200],
    ['a 100 that nobody asked for', raw('100 Continue\r\n\r\nHTTP/1.1 200 OK'), /not valid HTTP/],
    ['a broken header', raw('200 OK\r\nno name'), /not valid HTTP/],
    ['a reason in Russian', raw('400 Ошибка'), 400],
    ['long headers', raw(`200 OK\r\nlink: ${'a'.repeat(60_000)}`), 200],
    ['headers past the limit', raw(`200 OK\r\nlink: ${'a'.repeat(66_000)}`), /64 KiB/],
    ['a status past 599', raw('999 Denied'), way === 'fetch' ? /not valid HTTP/ : 999],
  ])('a write on a kept connection is sent once, after %s', async (_name, answer, expected) => {
    upstream.answer = () => ({});
    await request('https://api.test/');
    await setImmediate();
    upstream.answer = answer;
    const outcome = await put().then(
      ({ status }) => String(status),
      ({ sent, message }) => sent && message,
    );
    expect(outcome).toMatch(typeof expected === 'number' ? new RegExp(`^${expected}$`) : expected);
    expect(upstream.requests.slice(1)).toMatchObject([{ body: 'é', headers: { 'content-length': '2' } }]);
  });
});

test("only the caller's signal is a deadline, however late the headers or the body", async () => {
  const { tick } = createRequire(import.meta.url)('undici/lib/util/timers.js');
  const waitLong = () => [1000, 301_000].forEach((ms) => tick(ms));
  upstream.answer = async (_request, response) => {
    waitLong();
    response.write('late');
    await new Promise((resolve) => subscribe('undici:request:bodyChunkReceived', resolve));
    await setImmediate();
    waitLong();
    response.end();
  };
  expect(String((await request('https://api.test/')).body)).toBe('late');
});

describe.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['zstd', zstdCompressSync],
])('a body in %s (%#)', (encoding, compress) => {
  const text = Array.from({ length: 30_000 }, (_, index) => index).join();
  const bytes = compress(text);
  function read(sent: Buffer) {
    upstream.answer = (_request, response) => response.setHeader('content-encoding', encoding).end(sent);
    return request('https://api.test/');
  }

  test('is read whole, and never in part', async () => {
    expect(String((await read(bytes)).body)).toBe(text);
    for (const missing of [1, 1000])
      await expect(read(bytes.subarray(0, -missing))).rejects.toMatchObject({ reason: 'unreadable' });
  });
});
