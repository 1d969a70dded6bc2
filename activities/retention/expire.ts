import { sql, type RawBuilder } from 'kysely';
import type { Settings } from '../../infra/config.ts';
import { firstIdAt } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';

const DAY_MS = 86_400_000;
const BATCH = 2000;

/** For rows that take many others with them. */
const SMALL_BATCH = 100;

interface Rule {
  table: string;
  period: Extract<keyof Settings, `${string}_DAYS`>;
  expired(before: Date): RawBuilder<unknown>;
  batch?: number;
  /** Assignments that erase a row's content, where the row itself must stay. */
  erase?: string;
}

/** Lets the indexes that begin with the account answer. */
const OF_ANY_ACCOUNT = sql`account_id = any (array(select id from accounts))`;

const madeBefore = (prefix: string, time: Date): RawBuilder<unknown> =>
  sql`id < ${firstIdAt(prefix, time.getTime())}`;
const dayBefore = (time: Date): RawBuilder<unknown> => sql`day < ${time.toISOString().slice(0, 10)}`;

const rules: Rule[] = [
  {
    table: 'calls',
    period: 'TENON_KEEP_CALLS_DAYS',
    // A write with an unknown outcome stays until someone settles it, and a call until it is in the daily totals.
    expired: (
      before,
    ) => sql`${madeBefore('call', before)} and id <= (select call_id from call_totals_position)
      and (state = 'done' or exists (select from settlements where call_id = calls.id))`,
  },
  {
    table: 'draft_jobs',
    period: 'TENON_KEEP_CALLS_DAYS',
    // Its verdict decides whether the draft may be published, and a preview waits to be acknowledged.
    expired: (before) => sql`ended_at < ${before} and reply is not null and status <> 'previewed'`,
    erase: 'reply = null',
  },
  {
    table: 'webhook_deliveries',
    period: 'TENON_KEEP_CALLS_DAYS',
    expired: (before) => sql`${madeBefore('whd', before)} and status <> 'pending'`,
  },
  {
    table: 'conversations',
    period: 'TENON_KEEP_CONVERSATIONS_DAYS',
    expired: (before) => sql`${OF_ANY_ACCOUNT} and updated_at < ${before}`,
    batch: SMALL_BATCH,
  },
  {
    table: 'authoring_sessions',
    period: 'TENON_KEEP_CONVERSATIONS_DAYS',
    expired: (before) => sql`updated_at < ${before}
      and not exists (select from generation_turns where session_id = authoring_sessions.id and status = 'running')`,
    batch: SMALL_BATCH,
  },
  { table: 'audit_records', period: 'TENON_KEEP_AUDIT_DAYS', expired: (before) => madeBefore('aud', before) },
  { table: 'token_usage', period: 'TENON_KEEP_USAGE_DAYS', expired: dayBefore },
  { table: 'call_totals', period: 'TENON_KEEP_USAGE_DAYS', expired: dayBefore },
  ...['sign_in_sessions', 'sign_in_challenges', 'invitations'].map((table): Rule => ({
    table,
    period: 'TENON_KEEP_CALLS_DAYS',
    expired: (before) => sql`expires_at < ${before}`,
  })),
];

/** An activity. Removes one batch for each rule, each in a transaction of its own, and says whether more is left. */
export async function removeExpired({ db, log, settings }: Platform): Promise<boolean> {
  let hasMore = false;
  for (const { table, period, expired, batch = BATCH, erase } of rules) {
    const days = settings[period];
    if (days === 'forever') continue;
    const before = new Date(Date.now() - days * DAY_MS);
    const change = sql.raw(erase ? `update ${table} set ${erase}` : `delete from ${table}`);
    const { numAffectedRows } = await sql`${change} where ctid = any (array(
      select ctid from ${sql.table(table)} where ${expired(before)} limit ${batch} for update skip locked
    ))`.execute(db);
    const rows = Number(numAffectedRows);
    if (rows > 0) log.info({ table, rows }, 'removed expired data');
    hasMore ||= rows === batch;
  }
  return hasMore;
}
