import { sql, type Updateable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Implementation } from './tables.ts';

export interface Target {
  extensionKey?: string;
  /** Left out by a caller that acts for the whole account. */
  tenantId?: string | null;
  implementationId: string;
  expectedRevision?: number;
}

/** The same for what does not exist and for what is someone else's. */
export function notFound(): TenonError {
  return new TenonError('NOT_FOUND', 'There is no such implementation.');
}

export function requireRevision(current: number, expected: number | undefined): void {
  if (expected === undefined || expected === current) return;
  throw new TenonError(
    'REVISION_CONFLICT',
    `This has changed: it is at revision ${current}, not ${expected}. Read it again.`,
  );
}

/** What the tenant owns, or is shared with it. `lock` holds the draft until the transaction ends. */
export async function findVisible(
  db: Database,
  accountId: string,
  { extensionKey, tenantId, implementationId }: Target,
  lock = false,
): Promise<Implementation> {
  const row = await db
    .selectFrom('implementations')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('id', '=', implementationId)
    .$if(!!extensionKey, (query) => query.where('extensionKey', '=', extensionKey!))
    .$if(!!tenantId, (query) =>
      query.where((is) =>
        is.or([is('tenantId', '=', tenantId!), is('tenantId', 'is', null).and('version', 'is not', null)]),
      ),
    )
    .$if(lock, (query) => query.forNoKeyUpdate())
    .executeTakeFirst();
  if (!row) throw notFound();
  return row;
}

/** Whether the target is a tenant's connection to a shared implementation, rather than a draft. */
export function isConnection(row: Implementation, target: Pick<Target, 'tenantId'>): boolean {
  return row.tenantId === null && !!target.tenantId;
}

export async function findDraft(
  db: Database,
  accountId: string,
  target: Target,
  lock = false,
): Promise<Implementation> {
  const row = await findVisible(db, accountId, target, lock);
  if (isConnection(row, target)) {
    throw new TenonError(
      'FORBIDDEN',
      'This implementation is shared. Only the account changes it, with an account key and no tenantId.',
    );
  }
  requireRevision(row.revision, target.expectedRevision);
  return row;
}

/** Works on a draft that nothing else can edit, test or publish meanwhile. */
export function withDraft<Result>(
  db: Database,
  accountId: string,
  target: Target,
  work: (transaction: Database, draft: Implementation) => Promise<Result>,
): Promise<Result> {
  return db
    .transaction()
    .execute(async (transaction) => work(transaction, await findDraft(transaction, accountId, target, true)));
}

/** Moves a locked draft to its next revision, for which no test counts yet. */
export async function revise(
  transaction: Database,
  { id, revision }: Implementation,
  changes: Updateable<Tables['implementations']>,
): Promise<Implementation> {
  // A job that has only just ended may not have been read by its caller yet.
  await transaction
    .deleteFrom('draftJobs')
    .where('implementationId', '=', id)
    .where('endedAt', '<', sql<Date>`now() - interval '1 minute'`)
    .execute();
  return transaction
    .updateTable('implementations')
    .set({ ...changes, revision: revision + 1, updatedAt: sql`now()` })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
}
