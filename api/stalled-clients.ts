import type { Server, ServerOptions } from 'node:http';
import { sendJson } from './body.ts';

const STALL_MS = 10_000;

/** These end a client that sends a byte now and then, and so never quite stalls. */
export const slowClientLimits: ServerOptions = {
  headersTimeout: 10_000,
  requestTimeout: 120_000,
  connectionsCheckingInterval: 2000,
};

/** Drops a client that stops sending its request or reading its reply. One that only waits for Tenon may stay. */
export function dropStalledClients(server: Server, stallMs: number = STALL_MS): void {
  server.timeout = stallMs;
  server.prependListener('request', (request, response) => {
    response.on('timeout', () => {
      // What has come and is still unread waits for Tenon, not for the client.
      const isOwing = !request.complete && request.readableLength === 0;
      if (isOwing && !response.headersSent) {
        const message = `No part of the request's body came for ${stallMs / 1000} s.`;
        const requestId = response.getHeader('x-request-id');
        response.setHeader('connection', 'close');
        sendJson(response, { error: { code: 'REQUEST_TIMEOUT', message, requestId } }, 408);
      } else if (isOwing || response.writableLength > 0) response.destroy();
    });
  });
}
