import { sql } from 'kysely';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from './audit.ts';
import { requireRole, type Caller } from './caller.ts';
import { ensureTenant } from './tenants.ts';
import { mintToken } from './tokens.ts';

export function issueKey(
  { db }: Platform,
  caller: Caller,
  input: Input<'issue-key'>,
): Promise<Output<'issue-key'>> {
  const { role, name, tenantId = null } = input;
  if ((role === 'account') !== (tenantId === null)) {
    throw new TenonError(
      'INVALID_REQUEST',
      'A manage or execute key needs a tenantId, and an account key takes none.',
    );
  }
  // An account key can do all that an owner can.
  if (role === 'account') requireRole(caller, 'own');
  return db.transaction().execute(async (transaction) => {
    const { accountId } = caller;
    await ensureTenant(transaction, accountId, tenantId);
    const { id, token } = await mintToken(transaction, { kind: `${role}-key`, accountId, tenantId, name });
    await audit(transaction, caller, { action: 'key.issued', subjectId: id, tenantId, details: { role } });
    return { id, token, role, tenantId };
  });
}

export function revokeKey(
  { db }: Platform,
  caller: Caller,
  input: Input<'revoke-key'>,
): Promise<Output<'revoke-key'>> {
  return db.transaction().execute(async (transaction) => {
    const key = await transaction
      .updateTable('tokens')
      .set({ revokedAt: sql`coalesce(revoked_at, now())` })
      .where('accountId', '=', caller.accountId)
      .where('id', '=', input.id)
      .returning('tenantId')
      .executeTakeFirst();
    if (!key) throw new TenonError('NOT_FOUND', 'There is no such key.');
    await audit(transaction, caller, { action: 'key.revoked', subjectId: input.id, tenantId: key.tenantId });
    return { ok: true };
  });
}

export async function listKeys(
  { db }: Platform,
  caller: Caller,
  input: Input<'keys/list'>,
): Promise<Output<'keys/list'>> {
  const rows = await db
    .selectFrom('tokens')
    .select(['id', 'kind', 'tenantId', 'name', 'createdAt', 'revokedAt'])
    .where('accountId', '=', caller.accountId)
    .where('expiresAt', 'is', null)
    .$if(!!input.tenantId, (query) => query.where('tenantId', '=', input.tenantId!))
    .$if(!!input.search, (query) =>
      query.where(sql<boolean>`strpos(lower(concat_ws(' ', id, name)), lower(${input.search})) > 0`),
    )
    .$if(!!input.cursor, (query) => query.where('id', '<', input.cursor!))
    .orderBy('id', 'desc')
    .limit(input.limit + 1)
    .execute();
  return toPage(rows, input.limit, ({ kind, createdAt, revokedAt, ...key }) => ({
    ...key,
    role: kind.replace('-key', '') as Input<'issue-key'>['role'],
    createdAt: createdAt.toISOString(),
    revokedAt: revokedAt?.toISOString() ?? null,
  }));
}
