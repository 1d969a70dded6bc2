import type { Database } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import type { SharedConnection } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit, type Actor } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { forgetTokens } from '../gateway/cleanup.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { revokeGrants, withSetups } from './deleted-grants.ts';
import { emitSetupSaved, summarise } from './drafts.ts';
import { findVisible, isConnection, requireRevision, type Target } from './find.ts';
import { configure, selectPublished, type PublishedRow } from './published.ts';
import { statusOf, type Configured } from './setup-state.ts';
import { applyValues, describeSave, type SetupValues } from './setup-values.ts';

export type ConnectionTarget = Target & { tenantId: string };

export interface TenantConnection {
  row: PublishedRow;
  configured: Configured;
  /** Grows when the tenant saves and when the account publishes or rolls back, since both change what is approved. */
  revision: number;
}

async function toTenantConnection(
  db: Database,
  row: PublishedRow,
  tenantId: string,
): Promise<TenantConnection> {
  const configured = await configure(db, row, tenantId);
  return { row, configured, revision: (row.connectionRevision ?? 0) + row.releases };
}

export async function findConnection(
  db: Database,
  accountId: string,
  target: ConnectionTarget,
  lock = false,
): Promise<TenantConnection> {
  const { tenantId, implementationId } = target;
  if (!isConnection(await findVisible(db, accountId, target, lock), target)) {
    throw new TenonError(
      'INVALID_REQUEST',
      "This implementation is the tenant's own, so it has no connection.",
    );
  }
  const row = await selectPublished(db, accountId, tenantId)
    .where('i.id', '=', implementationId)
    .executeTakeFirstOrThrow();
  const connection = await toTenantConnection(db, row, tenantId);
  requireRevision(connection.revision, target.expectedRevision);
  return connection;
}

function describe({ row, configured, revision }: TenantConnection): SharedConnection {
  const setup = statusOf(configured);
  return { ...summarise(row, configured.artifact), revision, connected: setup.ready, setup };
}

export async function listConnections(
  { db }: Platform,
  caller: Caller,
  { tenantId, extensionKey }: Input<'connections/list'>,
): Promise<SharedConnection[]> {
  const rows = await selectPublished(db, caller.accountId, tenantId)
    .where('i.tenantId', 'is', null)
    .where('i.disabled', '=', false)
    .$if(!!extensionKey, (query) => query.where('i.extensionKey', '=', extensionKey!))
    .execute();
  return Promise.all(rows.map(async (row) => describe(await toTenantConnection(db, row, tenantId))));
}

export async function saveConnection(
  { vault }: GatewayServices,
  transaction: Database,
  actor: Actor,
  target: ConnectionTarget,
  values: SetupValues,
): Promise<SharedConnection> {
  const { accountId } = actor;
  const { tenantId, implementationId } = target;
  const { row, configured, revision } = await findConnection(transaction, accountId, target, true);
  const setup = await applyValues(transaction, vault, configured, values);
  const saved = { revision: (row.connectionRevision ?? 0) + 1, setup: stringifyJson(setup) };
  await ensureTenant(transaction, accountId, tenantId);
  await transaction
    .insertInto('connections')
    .values({ implementationId, accountId, tenantId, ...saved })
    .onConflict((conflict) => conflict.columns(['implementationId', 'tenantId']).doUpdateSet(saved))
    .execute();
  const details = describeSave(values, setup);
  await audit(transaction, actor, {
    action: 'connection.saved',
    subjectId: implementationId,
    tenantId,
    details,
  });
  await emitSetupSaved(transaction, { ...configured, setup }, revision + 1);
  return describe({ row, configured: { ...configured, setup }, revision: revision + 1 });
}

export function setUpConnection(
  services: GatewayServices,
  caller: Caller,
  input: Input<'connections/setup'>,
): Promise<SharedConnection> {
  return services.db
    .transaction()
    .execute((transaction) => saveConnection(services, transaction, caller, input, input));
}

/** The row stays, empty, so that its revision never returns to one that an old setup link holds. */
export async function deleteConnection(
  services: GatewayServices,
  caller: Caller,
  input: Input<'connections/delete'>,
): Promise<Output<'connections/delete'>> {
  const { tenantId, implementationId } = input;
  const holder = { accountId: caller.accountId, tenantId, implementationId };
  const deleted = await services.db.transaction().execute(async (transaction) => {
    await findConnection(transaction, caller.accountId, input, true);
    const grants = await withSetups(transaction, await forgetTokens(transaction, holder));
    const { numUpdatedRows } = await transaction
      .updateTable('connections')
      .set((column) => ({ setup: '', revision: column('revision', '+', 1) }))
      .where('implementationId', '=', implementationId)
      .where('tenantId', '=', tenantId)
      .executeTakeFirst();
    if (numUpdatedRows > 0n) {
      await audit(transaction, caller, {
        action: 'connection.deleted',
        subjectId: implementationId,
        tenantId,
      });
    }
    return grants;
  });
  await revokeGrants(services, deleted);
  return { ok: true };
}
