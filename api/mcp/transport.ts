import type { IncomingMessage, ServerResponse } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, ProtocolErrorCode, type AuthInfo } from '@modelcontextprotocol/server';
import type { Services } from '../../activities/services.ts';
import type { TenonError } from '../../sdk/contracts/error.ts';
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

/** Counted before the library answers, so that a refusal is a 429 and not a tool's result. */
async function countRuns(
  { limiter }: Services,
  audience: Audience,
  body: unknown,
): Promise<Response | undefined> {
  for (const message of [body].flat() as ({ id?: unknown; method?: unknown } | null)[]) {
    if (message?.method !== 'tools/call') continue;
    try {
      await limiter.countRun(audience.caller, audience.tenantId);
    } catch (error) {
      const { code, message: text, retryAfter } = error as TenonError;
      const fault = { code: ProtocolErrorCode.InternalError, message: text, data: { code } };
      const id = typeof message.id === 'string' || typeof message.id === 'number' ? message.id : null;
      return Response.json(
        { jsonrpc: '2.0', id, error: fault },
        { status: 429, headers: { 'retry-after': String(retryAfter) } },
      );
    }
  }
  return undefined;
}

/** Speaks the stateless revision and, without sessions, the earlier ones. */
export function createTransport(services: Services): McpTransport {
  const onerror = (error: Error): void => services.log.debug({ error }, 'an MCP request was refused');
  const handler = createMcpHandler(
    ({ authInfo, era }) => createToolServer(services, authInfo!.extra!.audience as Audience, era),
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
    const refusal = await countRuns(services, options!.authInfo!.extra!.audience as Audience, parsedBody);
    return refusal ?? handler.fetch(request, { ...options, parsedBody });
  }

  const serve = toNodeHandler({ fetch: answer }, { maxRequestBodySize: MAX_BYTES, onerror });
  return (audience, request, response) => {
    const auth: AuthInfo = { token: '', clientId: audience.caller.id, scopes: [], extra: { audience } };
    return serve(Object.assign(request, { auth }), response);
  };
}
