import { sql } from 'kysely';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { deletedTenantSubject } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { Vault } from '../vault/vault.ts';
import { allOf } from './conditions.ts';

/** The member's address or the key's name, for a row that has an `actor_id`. */
export const actorName = sql<string | null>`coalesce(
  (select email from people where people.id = actor_id collate "C"),
  (select name from tokens where tokens.id = actor_id collate "C")
)`;

export async function listAuditLog(
  { db, vault }: Platform & { vault: Vault },
  { accountId }: Caller,
  input: Input<'reports/audit'>,
): Promise<Output<'reports/audit'>> {
  const { tenantId, search, cursor, limit } = input;
  const rows = await db
    .selectFrom('auditRecords')
    .select([
      'id',
      'action',
      'subjectId',
      'tenantId',
      'actorKind',
      'actorId',
      'details',
      'createdAt',
      actorName.as('name'),
    ])
    .where('accountId', '=', accountId)
    .where(
      allOf([
        tenantId && sql`tenant_id = ${tenantId}`,
        cursor && sql`id < ${cursor}`,
        search &&
          sql`(strpos(action, lower(${search})) > 0 or subject_id in (${search}, ${deletedTenantSubject(vault, accountId, search)})
            or actor_id in (${search}, (select id from people where email = lower(${search}))))`,
      ]),
    )
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, ({ actorKind, actorId, name, details, createdAt, ...record }) => ({
    ...record,
    actor: { kind: actorKind, id: actorId, name },
    details: parseJson(details),
    createdAt: createdAt.toISOString(),
  }));
}
