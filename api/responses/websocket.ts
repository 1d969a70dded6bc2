import { randomUUID } from 'node:crypto';
import { STATUS_CODES, type IncomingMessage, type Server } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer, type WebSocket } from 'ws';
import { requireRole } from '../../activities/accounts/caller.ts';
import type { Services } from '../../activities/services.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { turnLimits } from '../../sdk/contracts/limits.ts';
import { authenticate } from '../authenticate.ts';
import { errorBody, statusOf, toPublicError } from '../errors.ts';
import { KEEP_ALIVE_MS } from './events.ts';
import { SocketSession } from './socket-session.ts';

const LIFETIME_MINUTES = 60;
const MOST_WAITING = 8;
const GOING_AWAY = 1001;

/** For `createServer`. Any other request to upgrade, such as to HTTP/2, is served as a plain request. */
export function isResponsesSocket({ url, headers }: IncomingMessage): boolean {
  return headers.upgrade?.toLowerCase() === 'websocket' && url?.split('?')[0] === '/v1/responses';
}

/** Takes a connection's messages one at a time, in the order that they came. */
function serve(services: Services, socket: WebSocket, upgrade: IncomingMessage): void {
  const session = new SocketSession(services, socket, upgrade);
  let queue = Promise.resolve();
  let waiting = 0;
  socket.on('message', (data) => {
    if (waiting > MOST_WAITING) {
      return session.sendError(
        new TenonError('LIMIT_EXCEEDED', `At most ${MOST_WAITING} turns may wait on one connection.`),
      );
    }
    waiting++;
    queue = queue.then(() => session.receive(String(data))).finally(() => waiting--);
  });

  const expire = (): void => {
    const message = `A connection lasts ${LIFETIME_MINUTES} minutes. Open a new one.`;
    session.sendError(new TenonError('websocket_connection_limit_reached', message));
    socket.close(GOING_AWAY);
  };
  const lifetime = setTimeout(() => (queue = queue.then(expire)), LIFETIME_MINUTES * 60_000);
  const keepAlive = setInterval(() => socket.ping(), KEEP_ALIVE_MS);
  // The library has closed the connection with the fitting code by then.
  socket.on('error', (error) => services.log.debug({ error }, 'a WebSocket failed'));
  socket.once('close', () => {
    clearTimeout(lifetime);
    clearInterval(keepAlive);
  });
}

function refuse({ log }: Services, connection: Duplex, thrown: unknown): void {
  const requestId = randomUUID();
  const error = toPublicError(thrown, log, requestId);
  const status = statusOf(error);
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-type: application/json\r\nconnection: close`;
  connection.end(`${head}\r\n\r\n${stringifyJson(errorBody(error, requestId))}`, () => connection.destroy());
}

/** The Responses protocol's WebSocket mode. Returns the function that closes every connection. */
export function acceptResponseSockets(services: Services, server: Server): () => void {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: turnLimits.requestBytes });
  server.on('upgrade', async (request, connection, head) => {
    connection.on('error', () => connection.destroy());
    try {
      requireRole(await authenticate(services, request), 'converse');
      sockets.handleUpgrade(request, connection, head, (socket) => serve(services, socket, request));
    } catch (error) {
      refuse(services, connection, error);
    }
  });
  return () => {
    sockets.close();
    for (const socket of sockets.clients) socket.close(GOING_AWAY);
  };
}
