import { parse as parseCookie } from 'cookie';
import { Router, type CookieOptions } from 'express';
import {
  finishAuthorization,
  readConnectPage,
  startAuthorization,
} from '../activities/gateway/authorization.ts';
import type { Services } from '../activities/services.ts';
import { bearerToken } from './authenticate.ts';
import { sendJson } from './body.ts';

const SIGN_IN_MS = 30 * 60_000;

/** One cookie for each attempt, so that two connections in two tabs do not disturb each other. */
const cookieName = (state: string): string => `tenon_oauth_${state}`;

/** What the connect page calls with its link's token, and where providers send the browser back to. */
export function oauthRoutes(services: Services): Router {
  const callback = new URL(`${services.settings.TENON_PUBLIC_URL}/oauth/callback`);
  const cookie: CookieOptions = {
    httpOnly: true,
    sameSite: 'lax',
    secure: callback.protocol === 'https:',
    path: callback.pathname,
  };
  const router = Router();

  router.post('/oauth/link', async (request, response) => {
    sendJson(response, await readConnectPage(services, bearerToken(request)));
  });

  router.post('/oauth/start', async (request, response) => {
    const { url, state, ticket } = await startAuthorization(services, bearerToken(request));
    sendJson(response.cookie(cookieName(state), ticket, { ...cookie, maxAge: SIGN_IN_MS }), { url });
  });

  router.get('/oauth/callback/:provider', async (request, response) => {
    const { state = '', code, error, iss } = Object.fromEntries(new URL(request.url, callback).searchParams);
    const ticket = parseCookie(request.headers.cookie ?? '')[cookieName(state)];
    const failure = await finishAuthorization(services, {
      ...request.params,
      state,
      ticket,
      code,
      error,
      iss,
    });
    if (failure !== 'other_browser') response.clearCookie(cookieName(state), cookie);
    response.set({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' });
    response.redirect(
      303,
      `${services.settings.TENON_PUBLIC_URL}/connect#${failure ? `failed=${failure}` : 'connected'}`,
    );
  });
  return router;
}
