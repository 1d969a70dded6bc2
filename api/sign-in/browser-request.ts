import type { IncomingMessage } from 'node:http';
import type { Settings } from '../../infra/config.ts';
import { TenonError } from '../../sdk/contracts/error.ts';

/** Holds an opened invitation's token, so that it survives a trip to Google or GitHub. */
export const INVITATION_COOKIE = 'tenon.invitation';

/** The public address, and the page's own when it is where the request went: `localhost` for `127.0.0.1`, say. */
export function ownOrigins(settings: Settings, origin?: string | null, host?: string | null): string[] {
  const publicOrigin = new URL(settings.TENON_PUBLIC_URL).origin;
  const mayBePlain = publicOrigin.startsWith('http:');
  const isSame = origin === `https://${host}` || (mayBePlain && origin === `http://${host}`);
  return isSame ? [publicOrigin, origin] : [publicOrigin];
}

/** A browser sends cookies whichever site asks it to, and says in `Origin` which one did. */
export function requireOwnOrigin(settings: Settings, { headers: { origin, host } }: IncomingMessage): void {
  if (origin && ownOrigins(settings, origin, host).includes(origin)) return;
  throw new TenonError(
    'FORBIDDEN',
    `A signed-in request must come from the dashboard, at ${settings.TENON_PUBLIC_URL}.`,
  );
}
