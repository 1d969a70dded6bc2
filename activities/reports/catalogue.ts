import { sql } from 'kysely';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Caller } from '../accounts/caller.ts';
import { listTenants } from '../accounts/tenants.ts';
import { allOf } from './conditions.ts';

export async function listTenantsWithCounts(
  platform: Platform,
  caller: Caller,
  { tenantId, ...listing }: Input<'reports/tenants'>,
): Promise<Output<'reports/tenants'>> {
  const { items, nextCursor } = await listTenants(
    platform,
    { ...caller, tenantId: tenantId ?? null },
    listing,
  );
  const rows = await platform.db
    .selectFrom('implementations')
    .select(({ fn }) => [
      'tenantId',
      fn.countAll<number>().as('implementations'),
      fn.count<number>('version').as('published'),
    ])
    .where('accountId', '=', caller.accountId)
    .where(sql<boolean>`tenant_id = any(${items.map((tenant) => tenant.tenantId)})`)
    .groupBy('tenantId')
    .execute();
  const counts = new Map(rows.map(({ tenantId: id, ...count }) => [id, count]));
  return {
    items: items.map((tenant) => ({
      ...tenant,
      implementations: 0,
      published: 0,
      ...counts.get(tenant.tenantId),
    })),
    nextCursor,
  };
}

export async function listAllImplementations(
  { db }: Platform,
  { accountId }: Caller,
  input: Input<'reports/implementations'>,
): Promise<Output<'reports/implementations'>> {
  const { tenantId, extensionKey, shared, search, cursor, limit } = input;
  const rows = await db
    .selectFrom('implementations')
    .select(['id', 'name', 'tenantId', 'extensionKey', 'version', 'disabled', 'updatedAt'])
    .where('accountId', '=', accountId)
    .where(
      allOf([
        tenantId && sql`tenant_id = ${tenantId}`,
        extensionKey && sql`extension_key = ${extensionKey}`,
        shared !== undefined && sql`(tenant_id is null) = ${shared}`,
        search && sql`(id = ${search} or strpos(lower(name), lower(${search})) > 0)`,
        cursor && sql`id < ${cursor}`,
      ]),
    )
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, (row) => ({ ...row, updatedAt: row.updatedAt.toISOString() }));
}
