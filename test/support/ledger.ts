import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';

/**
 * Writes a history straight into the ledger: `calls` runs over the last `days`, for tenants named `tenant-00000` and up.
 * Call n takes `n % 1000 + 1` ms, and each tenth fails. The newest is an hour old.
 */
export async function fillLedger(
  db: Database,
  accountId: string,
  size: { tenants: number; calls: number; days: number; subjectId?: string },
) {
  const tenantOf = sql`'tenant-' || lpad((n % ${size.tenants})::text, 5, '0')`;
  await sql`
    insert into tenants (account_id, id) select ${accountId}, ${tenantOf} from generate_series(1, ${size.tenants}::int) n
    on conflict do nothing`.execute(db);
  await sql`
    insert into calls (id, account_id, tenant_id, mode, subject_id, tool, version, state, error_code, duration_ms, started_at)
    select 'call_' || lpad(to_hex((extract(epoch from moment) * 1000)::bigint), 12, '0') || left(md5(${accountId} || n), 20),
      ${accountId}, ${tenantOf}, 'run', ${size.subjectId ?? 'imp_filled'}, 'lookup', 1, 'done',
      case when n % 10 = 0 then 'HTTP_ERROR' end, n % 1000 + 1, moment
    from generate_series(1, ${size.calls}::int) n,
      lateral (select now() - interval '1 hour' - make_interval(days => ${size.days}) * (1 - n::float8 / ${size.calls})) at (moment)`.execute(
    db,
  );
}
