import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { ToolHandler } from '../../sdk/index.ts';

export const CREDENTIAL = 'the "application\'s" credential, 0123456789';

export function toListener(handler: ToolHandler): RequestListener {
  return getRequestListener(handler, { overrideGlobalObjects: false });
}

/** A host's own API on loopback, at http://app.test. Pass `routes` as TENON_ACCOUNT_ROUTES, and set `listener`. */
export async function startApplication() {
  const server = createServer((request, response) => application.listener(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const application = {
    listener: ((_request, response) => response.writeHead(404).end()) as RequestListener,
    endpoint: 'http://app.test/tools',
    routes: `app.test=http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
  return application;
}
