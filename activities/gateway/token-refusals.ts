import type { Json } from '../../sdk/contracts/json.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';

interface Reply {
  response: { status: number };
  body: Json | undefined;
}

// Each list has the name in RFC 6749, section 5.2, and then those of GitHub, Slack and HubSpot.
// GitHub and Slack send theirs with status 200.
const WRONG_CLIENT = [
  'invalid_client',
  'incorrect_client_credentials',
  'invalid_client_id',
  'bad_client_id',
  'bad_client_secret',
];
const DEAD_GRANT = ['invalid_grant', 'bad_refresh_token', 'invalid_refresh_token'];

const REFUSED_TOKEN = ['invalid_token', 'token_revoked', 'token_expired', 'account_inactive'];
const PASSING = ['temporarily_unavailable', 'server_error', 'slow_down'];
const OTHERS = ['invalid_request', 'invalid_scope', 'unauthorized_client', 'unsupported_grant_type'];

function nameIn(names: string[], { body }: Reply, pointer = '/error'): string | undefined {
  const value = valueAt(body, pointer);
  return names.find((name) => typeof value === 'string' && name === value.toLowerCase());
}

/** The reply's error, if it is a well-known name. Any other text could be a secret. */
export function knownError(reply: Reply): string | undefined {
  return nameIn([...WRONG_CLIENT, ...DEAD_GRANT, ...REFUSED_TOKEN, ...PASSING, ...OTHERS], reply);
}

/** A 401 is about the client unless it says otherwise, as Shopify's `invalid_request` for a spent refresh token does. */
export function refusesClient(reply: Reply): boolean {
  if (nameIn(WRONG_CLIENT, reply) ?? nameIn(WRONG_CLIENT, reply, '/status')) return true;
  return (
    reply.response.status === 401 && !nameIn([...DEAD_GRANT, ...REFUSED_TOKEN, 'invalid_request'], reply)
  );
}

/**
 * What a reply to a refresh says of the grant. Many providers have words of their own for a dead one, so any refusal
 * that is neither passing nor about the client counts as `refused`. Only the certain `dead` may cost the refresh token.
 */
export function verdictOnGrant(reply: Reply): 'dead' | 'refused' | undefined {
  const { status } = reply.response;
  if (status >= 500 || status === 429) return undefined;
  if (nameIn(DEAD_GRANT, reply)) return 'dead';
  if (nameIn(REFUSED_TOKEN, reply)) return 'refused';
  // A page that is not JSON comes from a proxy or a firewall.
  const isRefusal = [400, 401, 403].includes(status) && typeof reply.body === 'object';
  return isRefusal && !refusesClient(reply) && !nameIn(PASSING, reply) ? 'refused' : undefined;
}
