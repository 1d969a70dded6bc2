import type { ToolHandler } from './handler.ts';

/** The parts of Node's `IncomingMessage` that are read. A body parser, as in Express, adds `body`. */
export interface NodeRequest extends AsyncIterable<Uint8Array> {
  method?: string;
  url?: string;
  headers: Record<string, string | string[] | undefined>;
  readableEnded: boolean;
  body?: unknown;
}

export interface NodeResponse {
  on(event: 'close', listener: () => void): unknown;
  writeHead(status: number, headers: Record<string, string>): { end(body: string): unknown };
}

function refuseRounded(_key: string, value: unknown): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  throw new Error('A body parser has rounded a long integer. Mount this route before it.');
}

/** Tenon sends compact JSON, so writing a parsed body again gives the bytes that were signed. */
function bodyOf(request: NodeRequest): unknown {
  const { readableEnded, body } = request;
  if (!readableEnded) return request;
  return typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body, refuseRounded);
}

function toRequest(request: NodeRequest, signal: AbortSignal): Request {
  const { method, url, headers } = request;
  return new Request(`http://${headers.host ?? 'localhost'}${url}`, {
    method,
    headers: Object.entries(headers).flatMap(([name, value]) =>
      name[0] === ':' ? [] : [[name, String(value)]],
    ),
    body: method === 'POST' ? bodyOf(request) : undefined,
    duplex: 'half',
    signal,
  } as RequestInit);
}

/** The handler as a route of Express or `node:http`, before or after a body parser. */
export function toNodeHandler(
  handler: ToolHandler,
): (request: NodeRequest, response: NodeResponse) => Promise<void> {
  return async (request, response) => {
    const hangUp = new AbortController();
    response.on('close', () => hangUp.abort());
    let reply: Response;
    try {
      reply = await handler(toRequest(request, hangUp.signal));
    } catch (error) {
      reply = Response.json({ message: (error as Error).message }, { status: 400 });
    }
    const body = await reply.text();
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(body);
  };
}
