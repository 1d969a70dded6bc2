import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit, deletedTenantSubject } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { noSuchTenant, requireTenant } from '../accounts/tenants.ts';
import { userHashOf } from '../agents/identity.ts';
import { stopTurn } from '../conversations/finish.ts';
import type { TurnServices } from '../conversations/types.ts';
import { forgetTokens } from '../gateway/cleanup.ts';
import { revokeGrants, withSetups } from '../implementations/deleted-grants.ts';

/** A tenant, or one of its users. */
export interface Subject {
  accountId: string;
  tenantId: string;
  userHash?: string;
}

/** Every table with a `user_hash`, but `responses`, which goes with its conversation. */
export const userTables = [
  'calls',
  'conversations',
  'connectLinks',
  'oauthGrants',
  'accessTokens',
  'tokenBudgets',
  'tokenUsage',
  'webhookDeliveries',
  'auditRecords',
] as const;

async function stopTurns(services: TurnServices, subject: Subject): Promise<void> {
  const running = await services.db
    .selectFrom('responses')
    .select('id')
    .where(({ and }) => and(subject))
    .where('completedAt', 'is', null)
    .execute();
  for (const { id } of running) await stopTurn(services, id, { status: 'cancelled' });
}

/** Every table that holds a tenant's data cascades from its row. */
export async function deleteTenant(
  services: TurnServices,
  caller: Caller,
  { tenantId }: Input<'tenants/delete'>,
): Promise<Output<'tenants/delete'>> {
  const { accountId } = caller;
  await stopTurns(services, { accountId, tenantId });
  const deleted = await services.db.transaction().execute(async (transaction) => {
    const grants = await withSetups(transaction, await forgetTokens(transaction, { accountId, tenantId }));
    await transaction
      .deleteFrom('tenants')
      .where(({ and }) => and({ accountId, id: tenantId }))
      .returning('id')
      .executeTakeFirstOrThrow(noSuchTenant);
    await transaction
      .deleteFrom('outbox')
      .where(sql<boolean>`command::jsonb @> ${JSON.stringify({ accountId, tenantId })}`)
      .execute();
    const subjectId = deletedTenantSubject(services.vault, accountId, tenantId);
    await audit(transaction, caller, { action: 'tenant.deleted', subjectId });
    return grants;
  });
  await revokeGrants(services, deleted);
  return { ok: true };
}

/** Gives the agents whose lists changed. A list that is left empty admits nobody. */
async function removeFromAccessLists(
  transaction: Database,
  { accountId, tenantId, userHash }: Subject,
  email: string | null,
): Promise<string[]> {
  const addresses = sql`array(
    select email from conversations where user_hash = ${userHash} and email is not null union select ${email}::text
  )`;
  const changed = await transaction
    .updateTable('agentAssignments')
    .set({ emails: sql`array(select unnest(emails) except select unnest(${addresses}) order by 1)` })
    .where(({ and }) => and({ accountId, tenantId }))
    .where(sql<boolean>`emails && ${addresses}`)
    .returning('agentId')
    .execute();
  return changed.map(({ agentId }) => agentId);
}

export async function deleteUser(
  services: TurnServices,
  caller: Caller,
  { tenantId, userId, email }: Input<'users/delete'>,
): Promise<Output<'users/delete'>> {
  const { db } = services;
  const { accountId } = caller;
  const userHash = userHashOf(services, accountId, tenantId, userId);
  const user = { accountId, tenantId, userHash };
  await requireTenant(db, accountId, tenantId);
  // First, so that the user's browser cannot start a turn meanwhile.
  await db
    .deleteFrom('tokens')
    .where(({ and }) => and({ accountId, tenantId, kind: 'user-token' }))
    .where(sql<boolean>`scope::json ->> 'userHash' = ${userHash}`)
    .execute();
  await stopTurns(services, user);
  const deleted = await db.transaction().execute(async (transaction) => {
    const grants = await withSetups(transaction, await forgetTokens(transaction, user));
    const removedFromAgents = await removeFromAccessLists(transaction, user, email ?? null);
    for (const table of userTables)
      await transaction
        .deleteFrom(table)
        .where(({ and }) => and(user))
        .execute();
    await audit(transaction, caller, {
      action: 'user.deleted',
      subjectId: userHash,
      tenantId,
      details: { removedFromAgents },
    });
    return grants;
  });
  await revokeGrants(services, deleted);
  return { ok: true };
}
