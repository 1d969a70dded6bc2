import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Caller } from '../activities/accounts/caller.ts';
import { identify } from '../activities/agents/identity.ts';
import type { Services } from '../activities/services.ts';
import { addLogFields } from '../infra/log.ts';
import { TenonError } from '../sdk/contracts/error.ts';
import { SESSION_PREFIX } from '../sdk/contracts/operation.ts';
import { limitRefusals } from './refused-credentials.ts';
import { verifySession } from './sign-in/session.ts';

export function bearerToken(request: IncomingMessage): string {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!token) throw new TenonError('UNAUTHORIZED', 'Send a key as "Authorization: Bearer <key>".');
  return token;
}

function verify(services: Services, request: IncomingMessage): Promise<Caller> {
  const token = bearerToken(request);
  if (token.startsWith(SESSION_PREFIX))
    return verifySession(services, request, token.slice(SESSION_PREFIX.length));
  return identify(services, token);
}

// A WebSocket's upgrade request is verified again for each message, and holds only one place.
const holding = new WeakSet<IncomingMessage>();

/** Verifies the caller, and counts the request against its limits. */
export async function authenticate(
  services: Services,
  request: IncomingMessage & { res?: ServerResponse },
): Promise<Caller> {
  const caller = await limitRefusals(request, () => verify(services, request));
  addLogFields({ accountId: caller.accountId, tenantId: caller.tenantId, callerId: caller.id });
  await services.limiter.countRequest(caller);
  if (holding.has(request)) return caller;
  const release = services.limiter.hold(caller);
  holding.add(request);
  // A WebSocket has no response, and stays open as long as its socket does.
  const exchange = request.res ?? request.socket;
  if (exchange.destroyed) release();
  else exchange.once('close', release);
  return caller;
}
