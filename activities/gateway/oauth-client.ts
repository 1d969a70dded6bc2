import type { OAuthFlow } from '../../sdk/contracts/access.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import type { EgressClient } from '../egress/egress.ts';
import type { Credentials } from './credentials.ts';
import { approvedUrl } from './destination.ts';
import { Filler } from './filler.ts';
import type { Connection } from './session-types.ts';
import { clientBasic, postForToken, readToken, type AccessToken, type TokenReply } from './token-request.ts';

/** An OAuth client whose secret is approved for its token endpoint. */
export interface OAuthClient {
  tokenUrl: string;
  id: string;
  secret?: string;
  authentication: OAuthFlow['clientAuthentication'];
}

export interface IssuedTokens extends AccessToken {
  refreshToken?: string;
}

/** RFC 6749 says `invalid_grant`. GitHub and Slack have names of their own, and send them with status 200. */
const DEAD_GRANT_ERRORS = new Set<unknown>(['invalid_grant', 'bad_refresh_token', 'invalid_refresh_token']);

export function clientOf(connection: Connection, credentials: Credentials, flow: OAuthFlow): OAuthClient {
  const tokenUrl = approvedUrl(connection, flow.tokenUrl);
  const filler = new Filler(credentials, tokenUrl.hostname, ['exchange', 'request']);
  // A public client leaves its optional secret unset.
  const secret = flow.clientSecret && credentials.placeholders[flow.clientSecret];
  return {
    tokenUrl: tokenUrl.href,
    id: filler.reveal(credentials.placeholderOfField(flow.clientId)),
    secret: secret && filler.reveal(secret),
    authentication: flow.clientAuthentication,
  };
}

/** Not an OAuth library's call: those refuse replies that large providers really send, such as a `token_type` of "bot". */
export function postGrant(
  egress: EgressClient,
  client: OAuthClient,
  parameters: Record<string, string>,
): Promise<TokenReply> {
  const headers: Record<string, string> = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
  };
  const body = new URLSearchParams(parameters);
  if (client.secret && client.authentication === 'basic')
    headers.authorization = clientBasic(client.id, client.secret);
  else {
    body.set('client_id', client.id);
    if (client.secret) body.set('client_secret', client.secret);
  }
  return postForToken(egress, {
    method: 'POST',
    url: new URL(client.tokenUrl),
    headers,
    body: body.toString(),
  });
}

export function saysGrantIsDead({ response, body }: TokenReply): boolean {
  return response.status < 500 && response.status !== 429 && DEAD_GRANT_ERRORS.has(valueAt(body, '/error'));
}

export function readTokens(reply: TokenReply): IssuedTokens {
  const refreshToken = valueAt(reply.body, '/refresh_token');
  return {
    ...readToken(reply, '/access_token'),
    refreshToken: (typeof refreshToken === 'string' && refreshToken) || undefined,
  };
}
