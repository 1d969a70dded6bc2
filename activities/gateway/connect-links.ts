import { sql } from 'kysely';
import { newToken, sha256 } from '../../infra/ids.ts';
import { resolveHost, type OAuthFlow } from '../../sdk/contracts/access.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { GrantLink, GrantStatus } from '../../sdk/contracts/oauth.ts';
import { Credentials } from './credentials.ts';
import { GatewayFailure } from './failure.ts';
import { findGrant } from './grant-store.ts';
import { isUsable, slotOf, type GrantSlot } from './grants.ts';
import type { Connection, GatewayServices } from './session-types.ts';

const LIFETIME_SECONDS = 1800;
/** Far more than a person tries. It bounds the link's row. */
const MAX_SIGN_INS = 100;

/** All that connecting needs, fixed when the link is made, so that a later edit cannot change what a person agrees to. */
export interface Invitation {
  flow: OAuthFlow;
  slot: GrantSlot;
  tool: string;
  shared: boolean;
}

/** Whose grant is meant. `userHash` counts only for a per-user flow. */
export interface Grantee {
  connection: Connection;
  flow: OAuthFlow;
  userHash: string;
}

function slotFor(services: GatewayServices, { connection, flow, userHash }: Grantee): GrantSlot {
  try {
    return slotOf({ services, connection, credentials: new Credentials(connection), userHash }, flow);
  } catch (error) {
    throw error instanceof GatewayFailure ? new TenonError('SETUP_REQUIRED', error.message) : error;
  }
}

export function describeFlow(
  { key, label = key, per, scopes }: OAuthFlow,
  status: GrantStatus['status'],
): GrantStatus {
  return { key, label, per, scopes, status };
}

export async function grantStatusOf(services: GatewayServices, grantee: Grantee): Promise<GrantStatus> {
  const slot = slotFor(services, grantee);
  const stored = await findGrant(services, slot.id);
  if (!stored) return describeFlow(grantee.flow, 'missing');
  return describeFlow(grantee.flow, isUsable(stored, slot) && !stored.refused ? 'connected' : 'reconnect');
}

export async function createConnectLink(services: GatewayServices, grantee: Grantee): Promise<GrantLink> {
  const { connection, flow } = grantee;
  const slot = slotFor(services, grantee);
  const invitation: Invitation = {
    flow: {
      ...flow,
      authorizationUrl: resolveHost(flow.authorizationUrl, connection.config),
      issuer: flow.issuer && resolveHost(flow.issuer, connection.config),
    },
    slot,
    tool: connection.artifact.metadata.name,
    shared: connection.shared,
  };
  const token = newToken('tenon');
  const id = sha256(token);
  const { expiresAt } = await services.db
    .insertInto('connectLinks')
    .values({
      ...slot.owner,
      id,
      sealed: services.vault.seal(JSON.stringify(invitation), { owner: id, field: 'connect link' }),
      expiresAt: sql`now() + make_interval(secs => ${LIFETIME_SECONDS})`,
    })
    .returning('expiresAt')
    .executeTakeFirstOrThrow();
  // In the fragment, the token reaches no server's log and no Referer header.
  const url = `${services.settings.TENON_PUBLIC_URL}/connect#${token}`;
  return { ...(await grantStatusOf(services, grantee)), url, expiresAt: expiresAt.toISOString() };
}

/** True once for each sign-in. A provider that gets a code twice revokes the grant (RFC 6749, section 4.1.2). */
export async function spendState({ db }: GatewayServices, id: string, state: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('connectLinks')
    .set({ spentStates: sql`array_append(spent_states, ${state})` })
    .where('id', '=', id)
    .where(sql<boolean>`${state} <> all (spent_states) and cardinality(spent_states) < ${MAX_SIGN_INS}`)
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

export async function findInvitation(
  { db, vault }: GatewayServices,
  id: string,
): Promise<Invitation | undefined> {
  const row = await db
    .selectFrom('connectLinks')
    .select('sealed')
    .where('id', '=', id)
    .where('expiresAt', '>', sql<Date>`now()`)
    .executeTakeFirst();
  return row && JSON.parse(await vault.open(row.sealed, { owner: id, field: 'connect link' }));
}
