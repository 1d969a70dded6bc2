import { sql, type RawBuilder } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { CallDetail, CallPayload, CallSummary } from '../../sdk/contracts/operations/reports.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { actorName } from './audit-log.ts';
import { allOf, type Condition } from './conditions.ts';

type CallRow = Omit<CallSummary, 'startedAt'> & { startedAt: Date };
type DetailRow = CallRow &
  Record<'result' | 'input' | 'output', string | null> &
  Pick<CallDetail, 'settlement'>;

const TIMELINE_PAYLOAD_BYTES = 32 * 1024;

const IS_SETTLED = sql`exists (select from settlements where call_id = calls.id)`;

const SUMMARY = sql`
  id, tenant_id, mode, subject_id, tool, version, parent_id as response_id, error_code, request, duration_ms, started_at,
  coalesce(
    (select name from implementations where id = subject_id), (select name from applications where id = subject_id)
  ) as subject_name,
  case
    when state = 'unknown' then case when ${IS_SETTLED} then 'settled' else 'unknown' end
    when state <> 'done' then 'running'
    when error_code is null then 'succeeded'
    else 'failed'
  end as status`;

const DETAIL = sql`${SUMMARY}, result, (
  select json_build_object('tookEffect', took_effect, 'note', note, 'settledAt', settled_at, 'by', coalesce(${actorName}, actor_id))
  from settlements where call_id = calls.id
) as settlement`;

const statusConditions = {
  succeeded: sql`state = 'done' and error_code is null`,
  failed: sql`error_code is not null`,
  unknown: sql`state = 'unknown' and not ${IS_SETTLED}`,
};

async function selectCalls<Row>(
  db: Database,
  columns: RawBuilder<unknown>,
  accountId: string,
  conditions: Condition[],
  limit: number | null,
): Promise<Row[]> {
  const query = sql<Row>`select ${columns} from calls where account_id = ${accountId} and ${allOf(conditions)} order by id desc limit ${limit}`;
  return (await query.execute(db)).rows;
}

function toSummary(row: CallRow): CallSummary {
  return { ...row, startedAt: row.startedAt.toISOString() };
}

function toDetail({ result, settlement, input, output, ...row }: DetailRow): CallDetail & CallPayload {
  const { error, logs = [] } = parseJson<Partial<CallDetail>>(result ?? '{}');
  return {
    ...toSummary(row),
    error,
    logs,
    settlement,
    input: input ? parseJson(input) : undefined,
    output: output ? parseJson(output) : undefined,
  };
}

export async function findCalls(
  db: Database,
  accountId: string,
  conditions: Condition[],
  limit: number,
): Promise<CallSummary[]> {
  return (await selectCalls<CallRow>(db, SUMMARY, accountId, conditions, limit)).map(toSummary);
}

const shortOnly = (column: string): RawBuilder<unknown> =>
  sql`case when octet_length(${sql.ref(column)}) <= ${TIMELINE_PAYLOAD_BYTES} then ${sql.ref(column)} end as ${sql.ref(column)}`;

/** In order, with what was sent and what came back. Whoever asks for these audits the read. */
export async function findCallsOfTurn(
  db: Database,
  accountId: string,
  responseId: string,
): Promise<(CallDetail & CallPayload)[]> {
  const columns = sql`${DETAIL}, ${shortOnly('input')}, ${shortOnly('output')},
    greatest(octet_length(input), octet_length(output), 0) > ${TIMELINE_PAYLOAD_BYTES} as abridged`;
  const rows = await selectCalls<DetailRow>(db, columns, accountId, [sql`parent_id = ${responseId}`], null);
  return rows.map(toDetail).reverse();
}

/** The text's shape says which column it means, so that an index can answer. */
function matching(search: string): Condition {
  if (/^call_[0-9a-f]{32}$/.test(search)) return sql`id = ${search}`;
  if (/^resp_[0-9a-f]{32}$/.test(search)) return sql`parent_id = ${search}`;
  return /^[A-Z_]+$/.test(search) ? sql`error_code = ${search}` : sql`tool = ${search}`;
}

export async function listCalls(
  { db }: Platform,
  { accountId }: Caller,
  input: Input<'reports/calls'>,
): Promise<Output<'reports/calls'>> {
  const { tenantId, subjectId, status, search, cursor, limit } = input;
  const conditions = [
    tenantId && sql`tenant_id = ${tenantId}`,
    subjectId && sql`subject_id = ${subjectId}`,
    status && statusConditions[status],
    search && matching(search),
    cursor && sql`id < ${cursor}`,
  ];
  return toPage(await findCalls(db, accountId, conditions, limit + 1), limit, (call) => call);
}

function theCall<Call>([call]: Call[]): Call {
  if (!call) throw new TenonError('NOT_FOUND', 'There is no such call.');
  return call;
}

export async function readCall(
  { db }: Platform,
  { accountId }: Caller,
  { id }: Input<'reports/call'>,
): Promise<CallDetail> {
  return toDetail(theCall(await selectCalls<DetailRow>(db, DETAIL, accountId, [sql`id = ${id}`], 1)));
}

export async function readCallPayload(
  { db }: Platform,
  caller: Caller,
  { id }: Input<'reports/call-payload'>,
): Promise<CallPayload> {
  const { tenantId, input, output } = toDetail(
    theCall(
      await selectCalls<DetailRow>(db, sql`${DETAIL}, input, output`, caller.accountId, [sql`id = ${id}`], 1),
    ),
  );
  await audit(db, caller, { action: 'call.read', subjectId: id, tenantId });
  return { input, output };
}

export function settleCall(
  { db }: Platform,
  caller: Caller,
  { id, ...finding }: Input<'calls/settle'>,
): Promise<{ ok: true }> {
  return db.transaction().execute(async (transaction) => {
    const { tenantId, mode, state } = theCall(
      await transaction
        .selectFrom('calls')
        .select(['tenantId', 'mode', 'state'])
        .where('accountId', '=', caller.accountId)
        .where('id', '=', id)
        .forUpdate()
        .execute(),
    );
    const settled =
      state === 'unknown' &&
      (await transaction
        .insertInto('settlements')
        .values({ callId: id, actorId: caller.id, ...finding })
        .onConflict((conflict) => conflict.doNothing())
        .returning('callId')
        .executeTakeFirst());
    if (!settled) throw new TenonError('CONFLICT', "This call's outcome is already known.");
    // Only a run's key is the host's to repeat. The other keys belong to workflows, which must never send twice.
    if (!finding.tookEffect && mode === 'run') {
      await transaction.updateTable('calls').set({ dedupeKey: null }).where('id', '=', id).execute();
    }
    await audit(transaction, caller, {
      action: 'call.settled',
      subjectId: id,
      tenantId,
      details: { tookEffect: finding.tookEffect },
    });
    return { ok: true };
  });
}
