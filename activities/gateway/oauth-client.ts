import type { OAuthFlow } from '../../sdk/contracts/access.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import type { EgressClient } from '../egress/egress.ts';
import type { Credentials } from './credentials.ts';
import { approvedUrl } from './destination.ts';
import { Filler } from './filler.ts';
import type { Connection } from './session-types.ts';
import { postForToken, readToken, type AccessToken, type TokenReply } from './token-request.ts';

/** An OAuth client whose secret is approved for its token endpoint. */
export interface OAuthClient {
  tokenUrl: string;
  id: string;
  secret?: string;
  authentication: OAuthFlow['clientAuthentication'];
  bodyEncoding: OAuthFlow['bodyEncoding'];
}

export interface IssuedTokens extends AccessToken {
  refreshToken?: string;
}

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
    bodyEncoding: flow.bodyEncoding,
  };
}

/** Not an OAuth library's call: those refuse replies that large providers really send, such as a `token_type` of "bot". */
export function postAsClient(
  egress: EgressClient,
  { tokenUrl, id, secret, authentication, bodyEncoding }: OAuthClient,
  parameters: Record<string, string>,
  { url = tokenUrl, timeoutSeconds }: { url?: string; timeoutSeconds?: number } = {},
): Promise<TokenReply> {
  const isBasic = secret && authentication === 'basic';
  const fields = isBasic
    ? parameters
    : { ...parameters, client_id: id, ...(secret && { client_secret: secret }) };
  const [type, body] =
    bodyEncoding === 'json'
      ? ['application/json', JSON.stringify(fields)]
      : ['application/x-www-form-urlencoded', new URLSearchParams(fields).toString()];
  const headers = { accept: 'application/json', 'content-type': type };
  const request = { method: 'POST', url: new URL(url), headers, body };
  return postForToken(egress, isBasic ? { ...request, basic: [id, secret] } : request, timeoutSeconds);
}

/** `kept` is the refresh token that stays if the reply brings none. */
export function readTokens(reply: TokenReply, kept?: string): IssuedTokens {
  // Slack, asked only for a user's token, puts it there.
  const at =
    !valueAt(reply.body, '/access_token') && valueAt(reply.body, '/authed_user') ? '/authed_user' : '';
  const token = readToken(reply, `${at}/access_token`, `${at}/expires_in`);
  const issued = valueAt(reply.body, `${at}/refresh_token`);
  return { ...token, refreshToken: (typeof issued === 'string' && issued) || kept };
}
