import getPort from 'get-port';
import { afterAll, beforeEach, expect } from 'vitest';
import { createEgress } from '../../activities/egress/egress.ts';
import { API, connectionWith, openRun } from './gateway.ts';
import { startUpstream } from './upstream.ts';

export const OTHER = 'other.example.test';
export const CLOSED = 'closed.example.test';
export const SECRET = 'k3y&with+odd"chars/é=1';
export const upstream = await startUpstream([API, OTHER, 'acme.example.test']);
export const egress = createEgress({
  TENON_TENANT_ROUTES: `${upstream.routes},${CLOSED}=127.0.0.1:${await getPort()}`,
  TENON_ACCOUNT_ROUTES: '',
});
export const open = (options = {}, connection = connectionWith({ key: SECRET })) =>
  openRun({ egress }, connection, options);
export const last = () => upstream.requests.at(-1)!;
export const answerWith = (body, headers = {}, status = 200) => {
  upstream.answer = (_request, response) => response.writeHead(status, headers).end(body);
};
export const form = (received) => new Response(received.bytes, { headers: received.headers }).formData();

export async function expectRefusal(reply, code, message = '') {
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
