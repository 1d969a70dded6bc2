import type { Json } from '../../sdk/contracts/json.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import type { EgressClient } from '../egress/egress.ts';
import { GatewayFailure, isSuccess, statusFailure, toFailure } from './failure.ts';
import { percentEncode } from './parameters.ts';
import { looseBody } from './reply.ts';
import { encodeBasic, type WireRequest } from './signing.ts';

export const TOKEN_TIMEOUT_SECONDS = 20;
const MAX_REPLY_BYTES = 256 * 1024;
const MAX_LIFETIME_SECONDS = 365 * 86_400;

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

/** RFC 6749, section 2.3.1: an OAuth client's id and secret are form-encoded inside Basic. */
export function clientBasic(id: string, secret: string): string {
  return `Basic ${encodeBasic(percentEncode(id), percentEncode(secret))}`;
}

/** Has a deadline of its own: other runs may wait for this token, and a rotated one must not be lost with a run. */
export async function postForToken(egress: EgressClient, wire: WireRequest): Promise<TokenReply> {
  const request = { method: wire.method, url: wire.url.href };
  try {
    const signal = AbortSignal.timeout(TOKEN_TIMEOUT_SECONDS * 1000);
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

export function readToken(
  { request, response, body }: TokenReply,
  tokenPath: string,
  expiresInPath = '/expires_in',
): AccessToken {
  if (!isSuccess(response.status)) {
    const { code, message, fields } = statusFailure(response, 'The token endpoint');
    throw new GatewayFailure(code, `${message} Its reply is withheld.`, { ...fields, request });
  }
  const value = valueAt(body, tokenPath);
  if (!value || typeof value !== 'string') {
    const message = `The token endpoint's reply has no token at "${tokenPath}". The reply is withheld.`;
    throw new GatewayFailure('HTTP_INVALID_RESPONSE', message, { source: 'api', request, response });
  }
  // Some servers send it as a string, and some send 0 for a token that does not expire.
  const seconds = Math.min(Number(valueAt(body, expiresInPath)), MAX_LIFETIME_SECONDS);
  return { value, lifetime: seconds > 0 ? seconds - Math.min(60, seconds / 10) : null };
}
