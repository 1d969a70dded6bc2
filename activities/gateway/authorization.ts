import { randomBytes } from 'node:crypto';
import { sha256 } from '../../infra/ids.ts';
import type { OAuthFlow } from '../../sdk/contracts/access.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { connectFailures, type ConnectFailure, type ConnectPage } from '../../sdk/contracts/connect-page.ts';
import { audit } from '../accounts/audit.ts';
import { findInvitation, spendState, type Invitation } from './connect-links.ts';
import { egressFor, splitUrl } from './destination.ts';
import { GatewayFailure } from './failure.ts';
import { saveGrant, sealGrant, TESTER } from './grant-store.ts';
import { postAsClient, readTokens, type IssuedTokens } from './oauth-client.ts';
import type { GatewayServices } from './session-types.ts';
import { knownError, refusesClient } from './token-refusals.ts';

/** The browser keeps `ticket` under `state`. Without it the callback is refused, so only that browser can finish. */
export interface Authorization {
  url: string;
  state: string;
  ticket: string;
}

export interface Callback {
  /** The last part of the redirect URI that the browser came back to. */
  provider: string;
  state: string;
  ticket?: string;
  code?: string;
  error?: string;
  iss?: string;
}

interface Ticket {
  linkId: string;
  verifier: string;
}

/** A customer's own label is left out, so that one registration serves every tenant. */
function providerOf({ tokenUrl }: OAuthFlow): string {
  return splitUrl(tokenUrl)
    .origin.replace('https://', '')
    .replace(/\{.*\}/, '_');
}

/** Each provider has its own, so that a code from one is never redeemed at another (RFC 9700, section 4.4.2). */
export function redirectUri({ settings }: Pick<GatewayServices, 'settings'>, flow: OAuthFlow): string {
  return `${settings.TENON_PUBLIC_URL}/oauth/callback/${providerOf(flow)}`;
}

async function requireInvitation(services: GatewayServices, token: string): Promise<Invitation> {
  const invitation = await findInvitation(services, sha256(token));
  if (!invitation) throw new TenonError('UNAUTHORIZED', connectFailures.expired);
  return invitation;
}

export async function readConnectPage(services: GatewayServices, token: string): Promise<ConnectPage> {
  const { flow, slot, tool } = await requireInvitation(services, token);
  const { accountId, tenantId, userHash } = slot.owner;
  const tenant = await services.db
    .selectFrom('tenants')
    .select('name')
    .where('accountId', '=', accountId)
    .where('id', '=', tenantId)
    .executeTakeFirst();
  return {
    label: flow.label ?? flow.key,
    scopes: slot.scopes,
    hosts: slot.hosts,
    provider: new URL(flow.authorizationUrl).host,
    tool,
    tenant: tenant?.name ?? tenantId,
    serves: tenantId === null || userHash === TESTER ? 'tests' : flow.per,
  };
}

/** Spends nothing, so a person who gives up half way can open the link again. */
export async function startAuthorization(services: GatewayServices, token: string): Promise<Authorization> {
  const { flow, slot } = await requireInvitation(services, token);
  const state = randomBytes(16).toString('hex');
  const verifier = randomBytes(32).toString('base64url');
  const url = new URL(flow.authorizationUrl);
  const parameters = {
    ...(flow.scopes.length > 0 && { scope: flow.scopes.join(flow.scopeSeparator ?? ' ') }),
    ...flow.authorizationParameters,
    response_type: 'code',
    client_id: slot.client.id,
    redirect_uri: redirectUri(services, flow),
    state,
    code_challenge: sha256(verifier),
    code_challenge_method: 'S256',
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  const ticket: Ticket = { linkId: sha256(token), verifier };
  return {
    url: url.href,
    state,
    ticket: services.vault.seal(JSON.stringify(ticket), { owner: state, field: 'authorization' }),
  };
}

function toConnectFailure(error: unknown): ConnectFailure {
  const known: ConnectFailure[] = ['access_denied', 'invalid_client', 'invalid_scope'];
  return known.find((name) => name === error) ?? 'provider';
}

async function redeem(
  services: GatewayServices,
  invitation: Invitation,
  code: string,
  verifier: string,
): Promise<IssuedTokens | ConnectFailure> {
  const parameters = {
    ...invitation.flow.tokenParameters,
    grant_type: 'authorization_code',
    code,
    redirect_uri: redirectUri(services, invitation.flow),
    code_verifier: verifier,
  };
  let refusal: unknown;
  try {
    const reply = await postAsClient(egressFor(services, invitation), invitation.slot.client, parameters);
    refusal = refusesClient(reply) ? 'invalid_client' : knownError(reply);
    return readTokens(reply);
  } catch (error) {
    if (!(error instanceof GatewayFailure)) throw error;
    const { implementationId } = invitation.slot.owner;
    services.log.warn(
      { implementationId, code: error.code, reason: error.message },
      'an OAuth code was not redeemed',
    );
    return toConnectFailure(refusal);
  }
}

/** Spends the link and saves the grant together. False if another browser spent it first. */
function accept(
  services: GatewayServices,
  linkId: string,
  { flow, slot }: Invitation,
  tokens: IssuedTokens,
): Promise<boolean> {
  const { id, owner, scopes, hosts } = slot;
  const grant = { accessToken: tokens.value, refreshToken: tokens.refreshToken, scopes, hosts };
  return services.db.transaction().execute(async (transaction) => {
    const { numDeletedRows } = await transaction
      .deleteFrom('connectLinks')
      .where('id', '=', linkId)
      .executeTakeFirst();
    if (numDeletedRows === 0n) return false;
    await saveGrant(
      transaction,
      { ...owner, id, key: flow.key },
      sealGrant(services, id, grant, tokens.lifetime),
    );
    await audit(
      transaction,
      { accountId: owner.accountId, kind: 'connect-link', id: linkId },
      {
        action: 'oauth.connected',
        subjectId: owner.implementationId,
        tenantId: owner.tenantId,
        userHash: owner.userHash,
        details: { key: flow.key, per: flow.per, scopes },
      },
    );
    return true;
  });
}

/** Handles the provider's redirect. Answers with the reason if no grant came of it. */
export async function finishAuthorization(
  services: GatewayServices,
  { provider, state, ticket, code, error, iss }: Callback,
): Promise<ConnectFailure | undefined> {
  const opened = await services.vault
    .open(ticket ?? '', { owner: state, field: 'authorization' })
    .catch(() => undefined);
  if (!opened) return 'other_browser';
  const { linkId, verifier }: Ticket = JSON.parse(opened);
  const invitation = await findInvitation(services, linkId);
  if (!invitation) return 'expired';
  const { flow } = invitation;
  if (provider !== providerOf(flow) || (flow.issuer && iss !== flow.issuer)) return 'other_provider';
  if (!code) return toConnectFailure(error);
  if (!(await spendState(services, linkId, state))) return 'repeated';
  const tokens = await redeem(services, invitation, code, verifier);
  if (typeof tokens === 'string') return tokens;
  return (await accept(services, linkId, invitation, tokens)) ? undefined : 'expired';
}
