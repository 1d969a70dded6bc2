import { sql, type RawBuilder } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Caller } from '../accounts/caller.ts';
import { percentile, totalsOf, type Durations } from './call-totals.ts';

type Overview = Output<'reports/overview'>;
type Usage = Overview['total'];
type Range = Input<'reports/overview'> & { accountId: string; firstDay: string; position: string };

interface DayRow extends Pick<Usage, 'calls' | 'errors' | 'tokens'> {
  day: string;
  durations: Durations;
}

const DAY_MS = 86_400_000;
const RANKED_TENANTS = 10;

/** The saved totals, the calls that are not in them yet, and the tokens, as rows of one shape. */
function usageRows({ accountId, tenantId, firstDay, position }: Range): RawBuilder<unknown> {
  const ofTenant = tenantId ? sql`and tenant_id = ${tenantId}` : sql``;
  return sql`
    select * from (
      select *, 0 as tokens from call_totals
      union all
      select *, 0 from (${totalsOf(sql`account_id = ${accountId} ${ofTenant} and id > ${position}`)}) recent
      union all
      select account_id, tenant_id, day, 0, 0, 0, '{}', input_tokens + output_tokens
      from token_usage where scope in ('account', 'tenant')
    ) usage
    where account_id = ${accountId} and day >= ${firstDay}::date`;
}

async function readDays(db: Database, range: Range): Promise<DayRow[]> {
  const { rows } = await sql<DayRow>`
    select day::text, calls, errors, tokens, durations from (${usageRows(range)}) usage
    where ${range.tenantId ? sql`tenant_id = ${range.tenantId}` : sql`tenant_id is null`}`.execute(db);
  return rows;
}

async function rankTenants(db: Database, range: Range): Promise<Overview['tenants']> {
  const rank = sql.ref(range.rankBy);
  const { rows } = await sql<Overview['tenants'][number]>`
    select ranked.*, name from (
      select tenant_id, sum(calls)::bigint as calls, sum(errors)::bigint as errors, sum(tokens)::bigint as tokens,
        sum(duration_ms) / nullif(sum(calls), 0) as mean_ms
      from (${usageRows(range)}) usage
      where tenant_id is not null
      group by tenant_id order by ${rank} desc, tenant_id limit ${RANKED_TENANTS}
    ) ranked
    join tenants on account_id = ${range.accountId} and id = tenant_id
    order by ${rank} desc, tenant_id`.execute(db);
  return rows;
}

function sumOf(rows: DayRow[]): Usage {
  const sum = (field: Range['rankBy']): number => rows.reduce((total, row) => total + row[field], 0);
  const durations = rows.map((row) => row.durations);
  return {
    calls: sum('calls'),
    errors: sum('errors'),
    tokens: sum('tokens'),
    medianMs: percentile(durations, 0.5),
    p95Ms: percentile(durations, 0.95),
  };
}

export function readOverview(
  { db }: Platform,
  { accountId }: Caller,
  input: Input<'reports/overview'>,
): Promise<Overview> {
  const now = Date.now();
  const days = Array.from({ length: input.days }, (_, index) =>
    new Date(now - (input.days - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  // One snapshot, so that a call is counted once while the totals move on.
  return db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (transaction) => {
      const { callId } = await transaction
        .selectFrom('callTotalsPosition')
        .select('callId')
        .executeTakeFirstOrThrow();
      const range = { ...input, accountId, firstDay: days[0]!, position: callId };
      const rows = await readDays(transaction, range);
      return {
        total: sumOf(rows),
        days: days.map((day) => ({ day, ...sumOf(rows.filter((row) => row.day === day)) })),
        tenants: input.tenantId ? [] : await rankTenants(transaction, range),
      };
    });
}

export async function readProgress(
  { db }: Platform,
  { accountId }: Caller,
): Promise<Output<'reports/progress'>> {
  const { rows } = await sql<Output<'reports/progress'>>`
    select
      exists (select from extensions where account_id = ${accountId}) as has_extension,
      exists (select from implementations where account_id = ${accountId} and version is not null) as has_published,
      exists (select from calls where account_id = ${accountId})
        or exists (select from token_usage where account_id = ${accountId}) as has_call,
      (select count(*) from calls where account_id = ${accountId} and state = 'unknown'
        and not exists (select from settlements where call_id = calls.id)) as unknown_calls`.execute(db);
  return rows[0]!;
}
