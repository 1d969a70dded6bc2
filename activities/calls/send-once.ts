import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { observe } from '../../infra/telemetry/observe.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { dedupeKeyOf, requestHashOf, type Call, type EndedCall, type Ending } from './call.ts';
import { persist } from './persist.ts';
import * as queries from './queries.ts';

/** What the work of a call is given. */
export interface Attempt {
  id: string;
  startedAt: Date;
  /** Says which tool and version the call turned out to be for. */
  identify(target: Pick<Call, 'tool' | 'version'>): void;
  /** Await this before the first byte of a write. If it rejects, send nothing. */
  beforeWrite(request: { method: string; url: string }): Promise<void>;
}

export type Work = (attempt: Attempt) => Promise<Ending>;

const POLL_MS = 40;

/** Does the work under a lease. Gives nothing if another process took the claim over. */
async function attempt(
  { prepared }: Platform,
  asked: Call,
  lease: queries.Lease,
  work: Work,
  signal?: AbortSignal,
): Promise<EndedCall | undefined> {
  const call = { ...asked };
  const isKeyed = call.idempotencyKey !== undefined;
  let sending: Promise<void> | undefined;
  let isLost = false;
  let renewal: NodeJS.Timeout | undefined;
  const keepLease = (): void => {
    // A renewal that fails lets the lease run out, which is safe.
    renewal ??= setInterval(() => queries.renew(prepared, lease).catch(() => {}), queries.LEASE_MS / 4);
  };

  async function recordWrite(request: string): Promise<void> {
    if (!isKeyed) await queries.insertSent(prepared, call, lease, request);
    else isLost = !(await queries.markSent(prepared, call, lease, request));
    if (isLost) throw new TenonError('CONFLICT', 'Another process has taken this call over.');
    keepLease();
  }

  if (isKeyed) keepLease();
  try {
    const { mode, accountId, tenantId, subjectId } = call;
    const ending = await observe(
      { kind: 'call', name: mode, callId: lease.callId, accountId, tenantId, subjectId },
      () =>
        work({
          id: lease.callId,
          startedAt: lease.startedAt,
          identify: (target) => void Object.assign(call, target),
          beforeWrite: ({ method, url }) => (sending ??= recordWrite(`${method} ${url}`)),
        }),
      ({ errorCode }) => ({ errorCode, tool: call.tool, version: call.version }),
    );
    // The work may have ended, by its deadline, while `sent` was being committed.
    await sending;
    // A read that was stopped has no result worth giving to a repeat.
    if (!sending) signal?.throwIfAborted();
    if (!isKeyed && !sending) await queries.insertRead(prepared, call, lease, ending);
    else if (!(await persist(() => queries.finish(prepared, call, lease, ending))) && !sending)
      return undefined;
    const { tool = null, version = null } = call;
    return { id: lease.callId, startedAt: lease.startedAt, tool, version, ...ending };
  } catch (error) {
    if (isLost) return undefined;
    // If this fails too, the lease's expiry does the same.
    if (isKeyed || sending) await queries.abandon(prepared, lease).catch(() => {});
    throw error;
  } finally {
    clearInterval(renewal);
  }
}

function newLease(): queries.Lease {
  return { callId: newId('call'), leaseId: randomUUID(), startedAt: new Date() };
}

/**
 * Does a call's work and records it. A repeat with the same key waits for the first and gets its result.
 * The work runs again only if its process died before any write left.
 */
export async function sendOnce(
  platform: Platform,
  call: Call,
  work: Work,
  signal?: AbortSignal,
): Promise<EndedCall> {
  if (call.idempotencyKey === undefined) return (await attempt(platform, call, newLease(), work, signal))!;

  const dedupeKey = dedupeKeyOf(call);
  const requestHash = requestHashOf(call);
  for (;;) {
    const lease = newLease();
    const callId = await queries.claim(platform.prepared, call, lease, { dedupeKey, requestHash });
    const ended = callId && (await attempt(platform, call, { ...lease, callId }, work, signal));
    if (ended) return ended;

    const saved = await queries.findSaved(platform.prepared, dedupeKey);
    if (saved && saved.requestHash !== requestHash) {
      throw new TenonError('IDEMPOTENCY_CONFLICT', 'This idempotency key was used for another request.');
    }
    if (saved?.state === 'done' || saved?.state === 'unknown') return saved;
    await setTimeout(POLL_MS, undefined, { signal });
  }
}
