import type { Database } from '../../infra/database/database.ts';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import type { AgentAccess } from '../../sdk/contracts/agent.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { lockAgent } from './revisions.ts';

interface Stored {
  access: 'off' | 'all' | 'list' | null;
  emails: string[] | null;
}

export function toAccess({ access, emails }: Stored): AgentAccess {
  return access === 'list' ? emails! : (access ?? 'off');
}

async function readDefault(db: Database, accountId: string, agentId: string): Promise<AgentAccess> {
  const row = await db
    .selectFrom('agentAssignments')
    .select(['access', 'emails'])
    .where('accountId', '=', accountId)
    .where('agentId', '=', agentId)
    .where('tenantId', 'is', null)
    .executeTakeFirst();
  return row ? toAccess(row) : 'off';
}

export function assignAgent(
  { db }: Platform,
  caller: Caller,
  { agentId, tenantId = null, access }: Input<'agents/assign'>,
): Promise<Output<'agents/assign'>> {
  const { accountId } = caller;
  const stored = Array.isArray(access)
    ? { access: 'list' as const, emails: [...new Set(access)].toSorted() }
    : access && { access, emails: [] };
  return db.transaction().execute(async (transaction) => {
    await lockAgent(transaction, accountId, agentId);
    await ensureTenant(transaction, accountId, tenantId);
    await transaction
      .deleteFrom('agentAssignments')
      .where('accountId', '=', accountId)
      .where('agentId', '=', agentId)
      .where('tenantId', tenantId ? '=' : 'is', tenantId)
      .execute();
    if (stored) {
      await transaction
        .insertInto('agentAssignments')
        .values({ accountId, agentId, tenantId, ...stored })
        .execute();
    }
    // The addresses stay out of the audit log, which outlives the deletion of a user.
    const details = { access: stored?.access ?? 'default', emails: stored?.emails.length };
    await audit(transaction, caller, { action: 'agent.assigned', subjectId: agentId, tenantId, details });
    return {
      tenantId,
      access: stored ? toAccess(stored) : await readDefault(transaction, accountId, agentId),
    };
  });
}

export async function listAssignments(
  { db }: Platform,
  { accountId }: Caller,
  { agentId, cursor, limit }: Input<'agents/assignments'>,
): Promise<Output<'agents/assignments'>> {
  await lockAgent(db, accountId, agentId);
  const rows = await db
    .selectFrom('agentAssignments')
    .select(['tenantId as id', 'access', 'emails'])
    .where('accountId', '=', accountId)
    .where('agentId', '=', agentId)
    .where('tenantId', '>', cursor ?? '')
    .$narrowType<{ id: string }>()
    .orderBy('tenantId')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, (row) => ({ tenantId: row.id, access: toAccess(row) }));
}
