import type { Request, RequestHandler } from 'express';
import { z } from 'zod';
import { requireRole, type Caller } from '../../activities/accounts/caller.ts';
import type { Services } from '../../activities/services.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { id, key } from '../../sdk/contracts/values.ts';
import { authenticate } from '../authenticate.ts';
import { parseInput } from '../body.ts';
import type { Audience } from './tools.ts';
import type { McpTransport } from './transport.ts';

const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[] | undefined> =>
  z.preprocess((value) => [value].flat(), z.array(item).max(100)).optional();

/** Strict, because a misspelt filter would otherwise offer more tools than were meant. */
const selection = z.strictObject({
  tenantId: id.optional(),
  userId: id.optional(),
  extensionKey: list(key),
  implementationId: list(id),
  readOnly: z.stringbool().optional(),
});

function audienceOf(caller: Caller, request: Request): Audience {
  const fromHeaders = { tenantId: request.get('x-tenon-tenant-id'), userId: request.get('x-tenon-user-id') };
  const { tenantId = caller.tenantId, ...asked } = parseInput(selection, {
    ...request.query,
    ...withoutAbsent(fromHeaders),
  });
  if (!tenantId) {
    throw new TenonError(
      'INVALID_REQUEST',
      "Use a tenant's execution key, or name the tenant in x-tenon-tenant-id.",
    );
  }
  if (tenantId !== (caller.tenantId ?? tenantId))
    throw new TenonError('FORBIDDEN', 'This key is bound to another tenantId.');
  return { ...asked, caller, tenantId, delegatedToken: request.get('x-tenon-delegated-token') };
}

function withoutAbsent(values: Record<string, string | undefined>): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}

/** Serves a tenant's published tools. The protocol's library checks neither keys nor origins, so this does. */
export function mcpRoute(services: Services): RequestHandler {
  const ownOrigin = new URL(services.settings.TENON_PUBLIC_URL).origin;
  let transport: Promise<McpTransport> | undefined;
  return async (request, response) => {
    if ((request.get('origin') ?? ownOrigin) !== ownOrigin) {
      throw new TenonError('FORBIDDEN', 'Pages of other origins may not call /mcp.');
    }
    const caller = await authenticate(services, request).catch((error: unknown) => {
      // RFC 6750, section 3.1: a request that brought no token is told no error.
      const fault = request.get('authorization') ? ', error="invalid_token"' : '';
      if (error instanceof TenonError && error.code === 'UNAUTHORIZED')
        response.setHeader('www-authenticate', `Bearer realm="Tenon"${fault}`);
      throw error;
    });
    requireRole(caller, 'execute');
    const audience = audienceOf(caller, request);
    transport ??= import('./transport.ts').then(({ createTransport }) => createTransport(services));
    await (
      await transport
    )(audience, request, response);
  };
}
