import { Readable } from 'node:stream';
import type { Database } from '../../infra/database/database.ts';
import type { GrantRow } from '../gateway/cleanup.ts';
import { Credentials } from '../gateway/credentials.ts';
import { GatewayFailure } from '../gateway/failure.ts';
import { openGrant } from '../gateway/grant-store.ts';
import { slotOf } from '../gateway/grants.ts';
import { revokeGrant } from '../gateway/revocation.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { configuredDraft } from './drafts.ts';
import { findVisible } from './find.ts';
import { configure, selectPublished } from './published.ts';
import { statusOf, toConnection, type Configured } from './setup-state.ts';

const AT_ONCE = 16;
/** Whoever deletes waits, so no request starts later than this. */
const DEADLINE_MS = 20_000;

/** A grant with all that revoking it needs, still sealed. It exists only in memory. */
export interface DeletedGrant {
  row: GrantRow;
  /** Those of the published version and the draft that are approved. */
  setups: Configured[];
}

async function findSetups(db: Database, row: GrantRow): Promise<Configured[]> {
  const { accountId, tenantId, implementationId } = row;
  const draft = await findVisible(db, accountId, { implementationId });
  const published = await selectPublished(db, accountId, tenantId)
    .where('i.id', '=', implementationId)
    .executeTakeFirst();
  const setups = published ? [await configure(db, published, tenantId)] : [];
  if (draft.tenantId === tenantId) setups.push(await configuredDraft(db, draft));
  return setups.filter((setup) => statusOf(setup).ready);
}

/** Call it in the transaction that deleted the grants, while their implementations and connections are still there. */
export async function withSetups(transaction: Database, rows: GrantRow[]): Promise<DeletedGrant[]> {
  const live = rows.filter(({ sealed }) => sealed !== null);
  const groups = Map.groupBy(
    live,
    ({ implementationId, tenantId }) => `${implementationId} ${tenantId ?? ''}`,
  );
  const deleted: DeletedGrant[] = [];
  for (const group of groups.values()) {
    const setups = await findSetups(transaction, group[0]!);
    for (const row of group) deleted.push({ row, setups });
  }
  return deleted;
}

/** Goes by the first setup that has a revocation URL, and the grant's own client and token URL. */
async function revoke(services: GatewayServices, { row, setups }: DeletedGrant): Promise<boolean> {
  for (const setup of setups) {
    const flow = setup.artifact.oauth?.find(({ key }) => key === row.key);
    if (!flow?.revocationUrl) continue;
    const connection = await toConnection(services.vault, setup);
    const credentials = new Credentials(connection);
    const context = { services, connection, credentials, userHash: row.userHash ?? undefined };
    try {
      if (slotOf(context, flow).id === row.id)
        return await revokeGrant(context, flow, await openGrant(services, row.id, row.sealed!));
    } catch (error) {
      if (!(error instanceof GatewayFailure)) throw error;
    }
  }
  return false;
}

/** Call it once the deletion is committed, which nothing here can hold up or fail. True if each grant was revoked. */
export async function revokeGrants(services: GatewayServices, deleted: DeletedGrant[]): Promise<boolean> {
  const deadline = performance.now() + DEADLINE_MS;
  let untried = 0;
  async function attempt(grant: DeletedGrant): Promise<boolean> {
    if (performance.now() > deadline) {
      untried++;
      return false;
    }
    return revoke(services, grant).catch((error: unknown) => {
      const { implementationId, key } = grant.row;
      services.log.warn({ implementationId, flow: key, error }, 'an OAuth grant was not revoked');
      return false;
    });
  }
  const results: boolean[] = await Readable.from(deleted).map(attempt, { concurrency: AT_ONCE }).toArray();
  if (untried > 0) services.log.warn({ untried }, 'time ran out for revoking OAuth grants');
  return results.length > 0 && results.every(Boolean);
}
