import { afterAll, beforeEach, expect, test } from 'vitest';
import { createEgress } from '../../../activities/egress/egress.ts';
import { startUpstream } from '../../support/upstream.ts';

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
