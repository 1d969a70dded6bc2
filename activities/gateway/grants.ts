import { notify } from '../../infra/database/notifications.ts';
import { watch } from '../../infra/database/watch.ts';
import { resolveHost, type OAuthFlow } from '../../sdk/contracts/access.ts';
import { egressFor } from './destination.ts';
import { GatewayFailure } from './failure.ts';
import {
  breakGrant,
  DEAD,
  findGrant,
  leaseGrant,
  POSTPONED,
  REFUSED,
  sealGrant,
  updateGrant,
} from './grant-store.ts';
import type { Grant, GrantValues, StoredGrant } from './grant-store.ts';
import { clientOf, postAsClient, readTokens, type OAuthClient } from './oauth-client.ts';
import { revokeGrant } from './revocation.ts';
import type { Owner } from './tables.ts';
import type { TokenContext, TokenDemand } from './token-exchange.ts';
import { verdictOnGrant } from './token-refusals.ts';

/** Where one tenant's or user's grant for a flow is kept, and what it must cover. */
export interface GrantSlot extends Pick<Grant, 'scopes' | 'hosts'> {
  id: string;
  owner: Owner;
  client: OAuthClient;
}

export function slotOf(
  { services, connection, credentials, userHash }: TokenContext,
  flow: OAuthFlow,
): GrantSlot {
  const { accountId, tenantId, implementationId, config } = connection;
  if (flow.per === 'user' && !userHash) {
    const message = `Each user connects their own account to "${flow.label ?? flow.key}", and this run names no user.`;
    throw new GatewayFailure('CREDENTIAL_UNAVAILABLE', message);
  }
  const client = clientOf(connection, credentials, flow);
  const owner = { accountId, tenantId, implementationId, userHash: flow.per === 'user' ? userHash! : null };
  return {
    // With the endpoint and client in it, an edit cannot send a refresh token to another server.
    id: services.vault.digest('grant', JSON.stringify([owner, flow.key, client.tokenUrl, client.id])),
    owner,
    client,
    scopes: flow.scopes,
    hosts: flow.tokenHosts.map((host) => resolveHost(host, config)),
  };
}

export function isUsable(
  stored: StoredGrant | undefined,
  slot: GrantSlot,
): stored is StoredGrant & { grant: Grant } {
  const grant = stored?.grant;
  if (!grant || (stored.expired && !grant.refreshToken)) return false;
  return (
    slot.scopes.every((scope) => grant.scopes.includes(scope)) &&
    slot.hosts.every((host) => grant.hosts.includes(host))
  );
}

function connectionRequired({ key, label = key, per }: OAuthFlow, reconnect: boolean): GatewayFailure {
  const who = per === 'user' ? 'The user must' : 'An administrator must open setup and';
  const message = reconnect
    ? `The connection to "${label}" no longer works. ${who} reconnect it.`
    : `"${label}" is not connected yet. ${who} connect it.`;
  return new GatewayFailure('CONNECTION_REQUIRED', message, { connection: { key, per, reconnect } });
}

/**
 * Call it holding the lease. Answers with the access token to use, or with nothing if the grant has gone.
 * A precaution replaces a token that may well still work, so its failure counts for nothing.
 */
async function refresh(
  context: TokenContext,
  flow: OAuthFlow,
  slot: GrantSlot,
  stored: StoredGrant & { grant: Grant },
  isPrecaution: boolean,
): Promise<string | undefined> {
  const { services, connection } = context;
  let { grant } = stored;
  // Unless the provider refuses the grant, a failure only frees the lease.
  let values: Partial<GrantValues> = isPrecaution ? POSTPONED : { leaseUntil: null };
  try {
    const parameters = { grant_type: 'refresh_token', refresh_token: grant.refreshToken! };
    const reply = await postAsClient(egressFor(services, connection), slot.client, parameters);
    const verdict = isPrecaution ? undefined : verdictOnGrant(reply);
    if (verdict) values = verdict === 'dead' ? DEAD : REFUSED;
    if (verdict === 'dead') return undefined;
    if (verdict === 'refused') throw connectionRequired(flow, true);
    const { value, lifetime, refreshToken } = readTokens(reply, grant.refreshToken);
    grant = { ...grant, accessToken: value, refreshToken };
    values = sealGrant(services, slot.id, grant, lifetime);
  } catch (error) {
    if (!isPrecaution || !(error instanceof GatewayFailure)) throw error;
  } finally {
    await (values === DEAD || values === REFUSED ? breakGrant : updateGrant)(services.db, stored, values);
    await notify(services.db, `grant:${slot.id}`);
  }
  if (await findGrant(services, slot.id)) return grant.accessToken;
  // A disconnect came meanwhile, and knew only the token that this one replaces.
  await revokeGrant(context, flow, grant);
  return undefined;
}

/** The access token of an OAuth flow. One process refreshes it while the others wait. */
export function grantToken(
  context: TokenContext,
  flow: OAuthFlow,
  { refused }: TokenDemand,
  signal: AbortSignal,
): Promise<string> {
  const { services } = context;
  const slot = slotOf(context, flow);
  async function attempt(): Promise<string | undefined> {
    const stored = await findGrant(services, slot.id);
    if (stored?.grant && stored.expired && !stored.grant.refreshToken)
      await breakGrant(services.db, stored, DEAD);
    if (!isUsable(stored, slot)) throw connectionRequired(flow, stored !== undefined);
    const { accessToken, refreshToken, isOpenEnded = false } = stored.grant;
    const isRefused = accessToken === refused;
    // A 401 may pass, so a token that cannot be refreshed is only marked, and the next run tries it again.
    if (!refreshToken && stored.refused !== isRefused)
      await (isRefused ? breakGrant : updateGrant)(services.db, stored, { refused: isRefused });
    if (!stored.expired && !isRefused) return accessToken;
    if (!refreshToken) throw connectionRequired(flow, true);
    if (!(await leaseGrant(services.db, stored))) return undefined;
    return refresh(context, flow, slot, stored, isOpenEnded && !isRefused && !stored.refused);
  }
  return watch(services.notifications, `grant:${slot.id}`, attempt, { signal });
}
