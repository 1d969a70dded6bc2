import type { EndUser, ToolFilter } from '../../sdk/contracts/agent.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { mintToken, verifyToken } from '../accounts/tokens.ts';
import type { Binding } from '../vault/vault.ts';
import { verifyHostToken } from './host-tokens.ts';
import type { AgentServices } from './types.ts';

declare module '../accounts/caller.ts' {
  interface Scope extends ToolFilter {
    /** Every user token has this. */
    userHash?: string;
    agentId?: string;
    /** The user of a token that Tenon minted. */
    sealedUser?: string;
    /** The user of a host's JWT, with that JWT. Never stored. */
    host?: { user: EndUser; token: string };
  }
}

const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;

export function userHashOf(
  { vault }: Pick<AgentServices, 'vault'>,
  accountId: string,
  tenantId: string,
  userId: string,
): string {
  return vault.digest('user', JSON.stringify([accountId, tenantId, userId]));
}

const bindingOf = (userHash: string): Binding => ({ owner: userHash, field: 'user token' });

/** Verifies a key, a token that Tenon minted, or a host's JWT. */
export async function identify(services: AgentServices, token: string): Promise<Caller> {
  if (!JWT.test(token)) return verifyToken(services, token);
  const { keySetId, accountId, tenantId, user } = await verifyHostToken(services, token);
  const scope = { userHash: userHashOf(services, accountId, tenantId, user.id), host: { user, token } };
  return { kind: 'user-token', id: keySetId, accountId, tenantId, scope };
}

/** The user that a user token proves. */
export async function verifiedUser({ vault }: AgentServices, { scope }: Caller): Promise<EndUser> {
  return scope.host?.user ?? JSON.parse(await vault.open(scope.sealedUser!, bindingOf(scope.userHash!)));
}

export async function mintUserToken(
  services: AgentServices,
  { accountId }: Caller,
  { tenantId, endUser, lifetimeSeconds, ...narrowing }: Input<'user-token'>,
): Promise<Output<'user-token'>> {
  const userHash = userHashOf(services, accountId, tenantId, endUser.id);
  const sealedUser = services.vault.seal(JSON.stringify(endUser), bindingOf(userHash));
  await ensureTenant(services.db, accountId, tenantId);
  const { id, token, expiresAt } = await mintToken(services.db, {
    kind: 'user-token',
    accountId,
    tenantId,
    lifetimeSeconds,
    scope: { ...narrowing, userHash, sealedUser },
  });
  return { id, token, expiresAt: expiresAt!.toISOString() };
}
