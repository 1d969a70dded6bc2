import { sql, type RawBuilder } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { firstIdAt } from '../../infra/ids.ts';

/** Each class of duration is this much wider than the one before. */
const CLASS_RATIO = 1.1;

/** A call's id says when it began, and the longest call has ended this much later. */
const ENDED_AFTER_MS = 6 * 60_000;
const BATCH = 50_000;

/** How many calls fell into each class of duration. */
export type Durations = Record<string, number>;

/** The duration that this share of calls stayed within. */
export function percentile(histograms: Durations[], share: number): number | null {
  const classes = histograms
    .flatMap((histogram) => Object.entries(histogram))
    .sort(([first], [second]) => Number(first) - Number(second));
  let left = share * classes.reduce((sum, [, count]) => sum + count, 0);
  const found = classes.find(([, count]) => (left -= count) <= 0);
  return found ? CLASS_RATIO ** Number(found[0]) : null;
}

/** The calls that meet a condition, as rows of `call_totals`. */
export function totalsOf(condition: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`
    select account_id, tenant_id, day, sum(calls)::bigint as calls, sum(errors)::bigint as errors,
      coalesce(sum(duration_ms), 0) as duration_ms,
      coalesce(jsonb_object_agg(class, calls) filter (where class is not null), '{}') as durations
    from (
      select account_id, tenant_id, day, class, count(*) as calls, count(error_code) as errors, sum(duration_ms) as duration_ms
      from (
        select account_id, tenant_id, error_code, duration_ms::float8, (started_at at time zone 'UTC')::date as day,
          round(ln(duration_ms + 0.01) / ${Math.log(CLASS_RATIO)})::int as class
        from calls where ${condition}
      ) classified
      group by account_id, day, class, grouping sets ((), (tenant_id))
      having grouping(tenant_id) = 1 or tenant_id is not null
    ) counted
    group by account_id, tenant_id, day`;
}

function addToTotals(after: string, last: string): RawBuilder<unknown> {
  return sql`
    insert into call_totals as saved
    select * from (${totalsOf(sql`id > ${after} and id <= ${last}`)}) added
    where tenant_id is null or exists (select from tenants where account_id = added.account_id and id = added.tenant_id)
    on conflict (account_id, tenant_id, day) do update set
      calls = saved.calls + excluded.calls,
      errors = saved.errors + excluded.errors,
      duration_ms = saved.duration_ms + excluded.duration_ms,
      durations = saved.durations || (
        select coalesce(jsonb_object_agg(key, value::bigint + coalesce((saved.durations ->> key)::bigint, 0)), '{}')
        from jsonb_each_text(excluded.durations)
      )`;
}

/** Adds one batch of ended calls to the totals, and says whether there were any. Of several workers, one does. */
export function totalCalls(db: Database): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    const position = await transaction
      .selectFrom('callTotalsPosition')
      .select('callId')
      .forUpdate()
      .skipLocked()
      .executeTakeFirst();
    if (!position) return false;
    const batch = transaction
      .selectFrom('calls')
      .select('id')
      .where('id', '>', position.callId)
      .where('id', '<', firstIdAt('call', Date.now() - ENDED_AFTER_MS))
      .orderBy('id')
      .limit(BATCH);
    const { last } = await transaction
      .selectFrom(batch.as('batch'))
      .select(sql<string | null>`max(id)`.as('last'))
      .executeTakeFirstOrThrow();
    if (last === null) return false;
    await addToTotals(position.callId, last).execute(transaction);
    await transaction.updateTable('callTotalsPosition').set({ callId: last }).execute();
    return true;
  });
}
