import type { IncomingMessage } from 'node:http';
import type { Caller } from '../../activities/accounts/caller.ts';
import { memberCaller } from '../../activities/members/members.ts';
import type { Services } from '../../activities/services.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { SignInState } from '../../sdk/contracts/operations/members.ts';
import type { Auth } from './auth.ts';
import { requireOwnOrigin } from './browser-request.ts';

const instances = new WeakMap<Services, Promise<Auth>>();

/** better-auth takes half a second to load, so it waits for the first person. */
export function authOf(services: Services): Promise<Auth> {
  if (!instances.has(services))
    instances.set(
      services,
      import('./auth.ts').then(({ createAuth }) => createAuth(services)),
    );
  return instances.get(services)!;
}

export async function requirePerson(
  services: Services,
  request: IncomingMessage,
): Promise<NonNullable<SignInState['person']>> {
  requireOwnOrigin(services.settings, request);
  const person = await (await authOf(services)).personOf(request);
  if (!person) throw new TenonError('UNAUTHORIZED', 'You are not signed in.');
  return person;
}

export async function verifySession(
  services: Services,
  request: IncomingMessage,
  accountId: string,
): Promise<Caller> {
  return memberCaller(services.db, (await requirePerson(services, request)).id, accountId);
}
