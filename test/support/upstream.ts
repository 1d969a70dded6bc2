import { once } from 'node:events';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { issueCertificate } from './certificates.ts';

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

/** Returns a value to answer with as JSON, or nothing if it answers through `response` itself. */
export type Answer = (request: Received, response: ServerResponse) => unknown;

/** A remote API, played on loopback over real HTTPS. Pass `routes` as TENON_TENANT_ROUTES or TENON_ACCOUNT_ROUTES. */
export async function startUpstream(hosts: string[], answer: Answer = () => ({})) {
  const server = createServer(await issueCertificate(hosts), async (request, response) => {
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    const url = new URL(`https://${request.headers.host}${request.url}`);
    const received = {
      method: request.method!,
      url,
      headers: request.headers,
      body: bytes.toString(),
      bytes,
    };
    upstream.requests.push(received);
    const value = await upstream.answer(received, response);
    if (value === undefined || value === response) return;
    response.setHeader('content-type', 'application/json').end(stringifyJson(value));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const upstream = {
    port,
    answer,
    requests: [] as Received[],
    routes: hosts.map((host) => `${host}=127.0.0.1:${port}`).join(','),
    async close() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
  return upstream;
}
