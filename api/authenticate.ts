import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Caller } from '../activities/accounts/caller.ts';
import { identify } from '../activities/agents/identity.ts';
import type { Services } from '../activities/services.ts';
import { isDatabaseOutage } from '../infra/database/outage.ts';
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

/** Only here is it certain that an outage has left the request undone, so only here is a retry invited. */
function refuseInOutage({ log }: Services, error: unknown): never {
  if (!isDatabaseOutage(error)) throw error;
  log.warn({ error }, 'the database failed before a request');
  throw new TenonError('UNAVAILABLE', 'The database cannot be reached, so nothing was done. Try again.', {
    retryAfter: 1,
  });
}

// A WebSocket's upgrade request is verified again for each message, and holds only one place.
const holding = new WeakSet<IncomingMessage>();

/** Verifies the caller, and counts the request against its limits. */
export async function authenticate(
  services: Services,
  request: IncomingMessage & { res?: ServerResponse },
): Promise<Caller> {
  const caller = await limitRefusals(request, () => verify(services, request)).catch((error: unknown) =>
    refuseInOutage(services, error),
  );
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
