import type { Json } from '../../sdk/contracts/json.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import type { EgressClient } from '../egress/egress.ts';
import { GatewayFailure, isSuccess, statusFailure, toFailure } from './failure.ts';
import { percentEncode } from './parameters.ts';
import { looseBody } from './reply.ts';
import { encodeBasic, type WireRequest } from './signing.ts';
import { knownError, refusesClient } from './token-refusals.ts';

export const TOKEN_TIMEOUT_SECONDS = 20;
const MAX_REPLY_BYTES = 256 * 1024;
const MAX_LIFETIME_SECONDS = 100 * 365 * 86_400;
/** These work only with proof of a key. Any other type is taken: providers call bearer tokens "bot" or "user". */
const KEY_BOUND_TYPE = /^(dpop|pop|mac)$/i;
/** For a token that can be renewed. Short, because a write that meets an expired token is not sent again. */
export const UNSTATED_LIFETIME_SECONDS = 300;

export interface AccessToken {
  value: string;
  /** Seconds for which it is safe to use. Null if the server did not say. */
  lifetime: number | null;
}

export interface TokenReply {
  request: { method: string; url: string };
  response: { status: number; statusText: string };
  /** Never shown to anyone. */
  body: Json | undefined;
}

export interface TokenRequest extends WireRequest {
  /** An OAuth client that signs in with Basic. */
  basic?: [id: string, secret: string];
}

/** RFC 6749, section 2.3.1, has the id and secret form-encoded inside Basic. Many servers do not decode them. */
function basicForms([id, secret]: [string, string]): Set<string> {
  const forms = new Set([encodeBasic(percentEncode(id), percentEncode(secret))]);
  return id.includes(':') ? forms : forms.add(encodeBasic(id, secret));
}

async function post(egress: EgressClient, wire: WireRequest, signal: AbortSignal): Promise<TokenReply> {
  const request = { method: wire.method, url: wire.url.href };
  try {
    const reply = await egress.request({ ...wire, signal, maxBytes: MAX_REPLY_BYTES });
    return {
      request,
      response: { status: reply.status, statusText: reply.statusText },
      body: looseBody(reply),
    };
  } catch (error) {
    const { code, message, fields } = toFailure(error);
    throw new GatewayFailure(code, message, { ...fields, request });
  }
}

/** Has a deadline of its own: other runs may wait for this token, and a rotated one must not be lost with a run. */
export async function postForToken(
  egress: EgressClient,
  { basic, ...wire }: TokenRequest,
  timeoutSeconds = TOKEN_TIMEOUT_SECONDS,
): Promise<TokenReply> {
  const signal = AbortSignal.timeout(timeoutSeconds * 1000);
  if (!basic) return post(egress, wire, signal);
  const postWith = (form: string): Promise<TokenReply> =>
    post(egress, { ...wire, headers: { ...wire.headers, authorization: `Basic ${form}` } }, signal);
  const [encoded, plain] = basicForms(basic);
  const reply = await postWith(encoded!);
  // A server that refuses the client has spent no code or refresh token.
  return plain && refusesClient(reply) ? postWith(plain) : reply;
}

export function readToken(reply: TokenReply, tokenPath: string, expiresInPath = '/expires_in'): AccessToken {
  const { request, response, body } = reply;
  const error = knownError(reply);
  const withheld = error
    ? `Its error is ${error}, and the rest of its reply is withheld.`
    : 'Its reply is withheld.';
  if (!isSuccess(response.status)) {
    const { code, message, fields } = statusFailure(response, 'The token endpoint');
    throw new GatewayFailure(code, `${message} ${withheld}`, { ...fields, request });
  }
  const invalid = (message: string): GatewayFailure =>
    new GatewayFailure('HTTP_INVALID_RESPONSE', message, { source: 'api', request, response });
  const [value, type] = [valueAt(body, tokenPath), valueAt(body, '/token_type')];
  if (!value || typeof value !== 'string')
    throw invalid(`The token endpoint's reply has no token at "${tokenPath}". ${withheld}`);
  if (typeof type === 'string' && KEY_BOUND_TYPE.test(type))
    throw invalid(`The token endpoint gave a ${type} token. Tenon can use only bearer tokens.`);
  // Some servers send it as a string, and some send 0 for a token that does not expire.
  const seconds = Math.min(Number(valueAt(body, expiresInPath)), MAX_LIFETIME_SECONDS);
  return { value, lifetime: seconds > 0 ? seconds - Math.min(60, seconds / 10) : null };
}
