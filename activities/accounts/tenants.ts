import { sql, type Selectable } from 'kysely';
import pg from 'pg';
import type { Database, Tables } from '../../infra/database/database.ts';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from './audit.ts';
import type { Caller } from './caller.ts';

const UNIQUE_VIOLATION = '23505';

/** A tenant exists from its first use. */
export async function ensureTenant(db: Database, accountId: string, tenantId: string | null): Promise<void> {
  if (tenantId === null) return;
  await db
    .insertInto('tenants')
    .values({ accountId, id: tenantId })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function noSuchTenant(): TenonError {
  return new TenonError('NOT_FOUND', 'There is no such tenant.');
}

export async function requireTenant(db: Database, accountId: string, id: string): Promise<void> {
  await db
    .selectFrom('tenants')
    .select('id')
    .where(({ and }) => and({ accountId, id }))
    .executeTakeFirstOrThrow(noSuchTenant);
}

function toTenant({
  id,
  name,
  domain,
  authId,
  createdAt,
}: Selectable<Tables['tenants']>): Output<'tenants/save'> {
  return { tenantId: id, name, domain, authId, createdAt: createdAt.toISOString() };
}

export function saveTenant(
  { db }: Platform,
  caller: Caller,
  input: Input<'tenants/save'>,
): Promise<Output<'tenants/save'>> {
  const { tenantId, ...fields } = input;
  return db.transaction().execute(async (transaction) => {
    const row = await transaction
      .insertInto('tenants')
      .values({ accountId: caller.accountId, id: tenantId, ...fields })
      .onConflict((conflict) =>
        conflict.columns(['accountId', 'id']).doUpdateSet({ id: tenantId, ...fields }),
      )
      .returningAll()
      .executeTakeFirstOrThrow()
      .catch((error: unknown) => {
        if (!(error instanceof pg.DatabaseError) || error.code !== UNIQUE_VIOLATION) throw error;
        throw new TenonError('CONFLICT', 'Another tenant already has that domain or auth id.');
      });
    await audit(transaction, caller, {
      action: 'tenant.saved',
      subjectId: tenantId,
      tenantId,
      details: fields,
    });
    return toTenant(row);
  });
}

export async function listTenants(
  { db }: Platform,
  caller: Caller,
  input: Input<'tenants/list'>,
): Promise<Output<'tenants/list'>> {
  const rows = await db
    .selectFrom('tenants')
    .selectAll()
    .where('accountId', '=', caller.accountId)
    .$if(caller.tenantId !== null, (query) => query.where('id', '=', caller.tenantId!))
    .$if(!!input.search, (query) =>
      query.where(sql<boolean>`strpos(lower(concat_ws(' ', id, name, domain)), lower(${input.search})) > 0`),
    )
    .$if(!!input.cursor, (query) => query.where('id', '>', input.cursor!))
    .orderBy('id')
    .limit(input.limit + 1)
    .execute();
  return toPage(rows, input.limit, toTenant);
}
