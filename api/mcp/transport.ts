import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, ProtocolErrorCode, type AuthInfo } from '@modelcontextprotocol/server';
import type { Services } from '../../activities/services.ts';
import { parseUntrustedJson } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import { createToolServer, type Audience } from './tools.ts';

export type McpTransport = (
  audience: Audience,
  request: IncomingMessage,
  response: ServerResponse,
) => Promise<void>;

/** Room for a run's largest input and the message around it. */
const MAX_BYTES = limits.inputBytes + 16 * 1024;

/** Speaks the stateless revision and, without sessions, the earlier ones. */
export function createTransport(services: Services): McpTransport {
  const onerror = (error: Error): void => services.log.debug({ error }, 'an MCP request was refused');
  const handler = createMcpHandler(
    ({ authInfo }) => createToolServer(services, authInfo!.extra!.audience as Audience),
    { onerror },
  );

  async function answer(request: Request, options?: { authInfo?: AuthInfo }): Promise<Response> {
    if (request.method !== 'POST') return handler.fetch(request, options);
    let parsedBody: unknown;
    try {
      // The library's own parser would round integers beyond 2^53.
      parsedBody = parseUntrustedJson(await request.text());
    } catch (error) {
      const fault = { code: ProtocolErrorCode.ParseError, message: (error as Error).message };
      return Response.json({ jsonrpc: '2.0', id: null, error: fault }, { status: 400 });
    }
    return handler.fetch(request, { ...options, parsedBody });
  }

  const serve = toNodeHandler({ fetch: answer }, { maxRequestBodySize: MAX_BYTES, onerror });
  return (audience, request, response) => {
    const auth: AuthInfo = { token: '', clientId: audience.caller.id, scopes: [], extra: { audience } };
    return serve(Object.assign(request, { auth }), response);
  };
}
