import type { Prepared } from '../../infra/database/database.ts';
import { inRounds } from '../../infra/database/rounds.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Call, EndedCall, Ending } from './call.ts';
import type { CallState } from './tables.ts';

export const LEASE_MS = 4000;
const LEASE_END = `now() + interval '${LEASE_MS} milliseconds'`;
const IDENTITY =
  'id, account_id, tenant_id, user_hash, mode, subject_id, tool, version, parent_id, started_at';

const TENANT_EXISTS = '$3::text is null or exists (select from tenants where account_id = $2 and id = $3)';

/** One process's hold on one call. */
export interface Lease {
  callId: string;
  leaseId: string;
  startedAt: Date;
}

export interface Request {
  dedupeKey: string;
  requestHash: string;
}

export interface SavedCall extends EndedCall {
  state: CallState;
  requestHash: string;
}

function identityOf(call: Call, { callId, startedAt }: Lease): unknown[] {
  const { accountId, tenantId, userHash, mode, subjectId, tool, version, parentId } = call;
  return [callId, accountId, tenantId, userHash, mode, subjectId, tool, version, parentId, startedAt];
}

// A claim need not wait for the disk: one that is lost sent nothing, and the commit of `sent` flushes it.
const CLAIM = `
  insert into calls (${IDENTITY}, dedupe_key, request_hash, input, lease_id, lease_expires_at, state)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, ${LEASE_END}, 'claimed')
  on conflict (dedupe_key) where dedupe_key is not null do update
    set lease_id = excluded.lease_id, lease_expires_at = excluded.lease_expires_at, started_at = excluded.started_at
    where calls.state = 'claimed' and calls.lease_expires_at < now() and calls.request_hash = excluded.request_hash
  returning id, set_config('synchronous_commit', 'off', true)`;

/** Takes a new key, or one whose holder died before it sent anything. Gives the call's id. */
export async function claim(
  prepared: Prepared,
  call: Call,
  lease: Lease,
  { dedupeKey, requestHash }: Request,
): Promise<string | undefined> {
  const values = [...identityOf(call, lease), dedupeKey, requestHash, call.input, lease.leaseId];
  return (await prepared<{ id: string }>(CLAIM, values))[0]?.id;
}

const GIVE_UP = `update calls set state = 'unknown', error_code = 'OUTCOME_UNKNOWN' where state = 'sent'`;

export async function findSaved(prepared: Prepared, dedupeKey: string): Promise<SavedCall | undefined> {
  await prepared(`${GIVE_UP} and lease_expires_at < now() and dedupe_key = $1`, [dedupeKey]);
  const [saved] = await prepared<SavedCall>(
    `select id, tool, version, result, output, state, started_at as "startedAt", request_hash as "requestHash"
     from calls where dedupe_key = $1`,
    [dedupeKey],
  );
  return saved;
}

export async function renew(prepared: Prepared, { callId, leaseId }: Lease): Promise<void> {
  await prepared(`update calls set lease_expires_at = ${LEASE_END} where id = $1 and lease_id = $2`, [
    callId,
    leaseId,
  ]);
}

/** False if another process has taken the claim over. */
export async function markSent(
  prepared: Prepared,
  call: Call,
  lease: Lease,
  request: string,
): Promise<boolean> {
  const rows = await prepared(
    `update calls set state = 'sent', request = $3, tool = $4, version = $5, lease_expires_at = ${LEASE_END}
     where id = $1 and lease_id = $2 and state = 'claimed' returning id`,
    [lease.callId, lease.leaseId, request, call.tool, call.version],
  );
  return rows.length > 0;
}

/** Refuses the write of a run whose tenant has been deleted since it began. */
export async function insertSent(
  prepared: Prepared,
  call: Call,
  lease: Lease,
  request: string,
): Promise<void> {
  const rows = await prepared(
    `insert into calls (${IDENTITY}, input, request, lease_id, lease_expires_at, state)
     select $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, ${LEASE_END}, 'sent'
     where ${TENANT_EXISTS} returning id`,
    [...identityOf(call, lease), call.input, request, lease.leaseId],
  );
  if (rows.length === 0) throw new TenonError('NOT_FOUND', 'The tenant was deleted during this run.');
}

/** A holder that is still alive knows more than the expiry of its lease did, so this may replace `unknown`. */
export async function finish(prepared: Prepared, call: Call, lease: Lease, ending: Ending): Promise<boolean> {
  const { state, errorCode, result, output, durationMs } = ending;
  const rows = await prepared(
    `update calls set state = $3, error_code = $4, result = $5, output = $6, duration_ms = $7, tool = $8, version = $9
     where id = $1 and lease_id = $2 returning id`,
    [lease.callId, lease.leaseId, state, errorCode, result, output, durationMs, call.tool, call.version],
  );
  return rows.length > 0;
}

const INSERT_READS = `
  insert into calls (${IDENTITY}, error_code, result, duration_ms, state)
  select r->>0, r->>1, r->>2, r->>3, r->>4, r->>5, r->>6, (r->>7)::int, r->>8, (r->>9)::timestamptz,
    r->>10, r->>11, (r->>12)::real, 'done'
  from jsonb_array_elements($1) r
  where ${TENANT_EXISTS}
  on conflict do nothing`;

const insertReads = inRounds((prepared, rows: unknown[][]) => {
  const [, accountId, tenantId] = rows[0]!;
  return prepared(INSERT_READS, [JSON.stringify(rows), accountId, tenantId]);
});

/**
 * Nobody can ask again for a read that has no key, so its input and output are not kept.
 * A tenant's reads that end at about the same time share one commit, which each waits for.
 */
export async function insertRead(
  prepared: Prepared,
  call: Call,
  lease: Lease,
  { errorCode, result, durationMs }: Ending,
): Promise<void> {
  const row = [...identityOf(call, lease), errorCode, result, durationMs];
  await insertReads(prepared, JSON.stringify([call.accountId, call.tenantId]), row);
}

/** Ends a call that has no result. If it sent nothing, its key is free again. */
export async function abandon(prepared: Prepared, { callId, leaseId }: Lease): Promise<void> {
  await prepared(
    `with freed as (delete from calls where id = $1 and lease_id = $2 and state = 'claimed')
     ${GIVE_UP} and id = $1 and lease_id = $2`,
    [callId, leaseId],
  );
}

/** Does the same for every call whose process has died. */
export async function abandonExpired(prepared: Prepared): Promise<void> {
  await prepared(
    `with freed as (delete from calls where state = 'claimed' and lease_expires_at < now() - interval '1 minute')
     ${GIVE_UP} and lease_expires_at < now()`,
    [],
  );
}
