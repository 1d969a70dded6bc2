import { Router, type Request } from 'express';
import { z } from 'zod';
import { firstAccountId } from '../../activities/members/accounts.ts';
import { acceptInvitation, findInvitation } from '../../activities/members/invitations.ts';
import { hasOwner, membershipsOf } from '../../activities/members/members.ts';
import type { Services } from '../../activities/services.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { SignInState } from '../../sdk/contracts/operations/members.ts';
import { id } from '../../sdk/contracts/values.ts';
import { jsonBodyReader, parseInput, sendJson } from '../body.ts';
import { INVITATION_COOKIE, requireOwnOrigin } from './browser-request.ts';
import { authOf, requirePerson } from './session.ts';

const readBody = jsonBodyReader(16 * 1024);

async function readState(services: Services, request: Request): Promise<SignInState> {
  const { db } = services;
  const auth = await authOf(services);
  const person = await auth.personOf(request);
  const invitation = await findInvitation(db, auth.invitationTokenOf(request));
  return {
    methods: auth.methods,
    hasOwner: await hasOwner(db, await firstAccountId(db)),
    person,
    accounts: person ? await membershipsOf(db, person.id) : [],
    invitation: invitation
      ? { accountName: invitation.accountName, email: invitation.email, role: invitation.role }
      : null,
  };
}

/** Everything under `/auth`: invitations, which are Tenon's, and the rest, which is better-auth's. */
export function signInRoutes(services: Services): Router {
  const { db, settings } = services;
  const cookie = {
    httpOnly: true,
    sameSite: 'lax',
    path: '/auth',
    secure: settings.TENON_PUBLIC_URL.startsWith('https:'),
  } as const;
  const router = Router();

  router.get('/auth/state', async (request, response) =>
    sendJson(response, await readState(services, request)),
  );

  router.post('/auth/invitation/open', async (request, response) => {
    requireOwnOrigin(settings, request);
    const { token } = parseInput(z.strictObject({ token: id }), await readBody(request, response));
    sendJson(response.cookie(INVITATION_COOKIE, token, { ...cookie, maxAge: 3_600_000 }), { ok: true });
  });

  router.post('/auth/invitation/accept', async (request, response) => {
    const person = await requirePerson(services, request);
    const joined = await acceptInvitation(db, (await authOf(services)).invitationTokenOf(request), person);
    sendJson(response.clearCookie(INVITATION_COOKIE, cookie), joined);
  });

  router.all('/auth/*route', async (request, response, next) => {
    if (request.method !== 'GET' && request.method !== 'POST') return next();
    const body = request.method === 'POST' ? stringifyJson(await readBody(request, response)) : undefined;
    const reply = await (await authOf(services)).handle(request, request.originalUrl, body);
    response.status(reply.status).setHeaders(reply.headers).setHeader('cache-control', 'no-store');
    response.end(await reply.bytes());
  });
  return router;
}
