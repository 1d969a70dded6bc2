import type { Database } from '../../infra/database/database.ts';
import { findConnection } from './connections.ts';
import { configuredDraft } from './drafts.ts';
import { findVisible, isConnection, requireRevision, type Target } from './find.ts';
import type { Configured } from './setup-state.ts';

/** What a person sets up: a draft, or for a tenant and a shared implementation, its connection. */
export async function findSetupTarget(
  db: Database,
  accountId: string,
  target: Target,
): Promise<{ configured: Configured; revision: number }> {
  const row = await findVisible(db, accountId, target);
  if (isConnection(row, target))
    return findConnection(db, accountId, { ...target, tenantId: target.tenantId! });
  requireRevision(row.revision, target.expectedRevision);
  return { configured: await configuredDraft(db, row), revision: row.revision };
}
