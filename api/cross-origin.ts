import type { RequestHandler } from 'express';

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
