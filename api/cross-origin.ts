import type { Request, RequestHandler } from 'express';
import type { Caller } from '../activities/accounts/caller.ts';
import { TenonError } from '../sdk/contracts/error.ts';

const PREFLIGHT_SECONDS = 7200;

/**
 * Lets any page send a bearer token. A wildcard origin rules out cookies, so no page can act as a signed-in member.
 * A preflight names no agent, so each agent's own origins are checked when a turn is admitted.
 */
export const allowCrossOrigin: RequestHandler = (request, response, next) => {
  if (!request.headers.origin || !/^\/(api|v1)\//.test(request.path)) return next();
  response.setHeader('access-control-allow-origin', '*');
  response.setHeader(
    'access-control-expose-headers',
    'retry-after, x-request-id, x-trace-id, x-should-retry',
  );
  if (request.method !== 'OPTIONS') return next();
  response.setHeader('access-control-allow-methods', 'GET, POST, DELETE');
  response.setHeader('access-control-allow-headers', 'authorization, *');
  response.setHeader('access-control-max-age', PREFLIGHT_SECONDS);
  response.status(204).end();
};

/** Whoever opens a page can read its key, so one that is put there fails at once instead of seeming to work. */
export function refuseKeyInPage({ kind }: Caller, { headers: { origin } }: Request, publicUrl: string): void {
  if (!origin || !kind.endsWith('-key') || origin === new URL(publicUrl).origin) return;
  throw new TenonError(
    'ORIGIN_NOT_ALLOWED',
    'A page of another origin may not use a key. Call Tenon from your backend, or give the page a builder token.',
  );
}
