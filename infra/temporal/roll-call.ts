import { ActivityNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import { ApplicationFailure, tsToMs } from '@temporalio/common';
import { newId } from '../ids.ts';
import type { Platform } from '../platform.ts';

export const ROLL_CALL_MS = 1000;
/** A worker's report lapses after this long, and its workflows then have as long again to turn up. */
const LAPSE_MS = 2000;
/** Of Temporal's `PendingActivityState`. */
const STARTED = 2;

/** A query for the workflows that a living worker runs an activity of. `$1` is this worker's own. */
export const ATTENDED = `
  select unnest(workflow_ids) as id from workers where seen_at > now() - interval '${LAPSE_MS} milliseconds'
  union all select unnest($1::text[])`;

const REPORT = `
  with gone as (delete from workers where id <> $1 and seen_at < now() - interval '1 minute')
  insert into workers values ($1, $2, now())
  on conflict (id) do update set workflow_ids = excluded.workflow_ids, seen_at = excluded.seen_at
  returning set_config('synchronous_commit', 'off', true)`;

/** The open workflows that are not `ATTENDED`, and have no child that is. */
export type FindUnattended = (platform: Platform, own: string[]) => Promise<string[]>;

/** Fails the attempts that began before this time, in a workflow and its children, so that Temporal tries again. */
async function failAttempts(platform: Platform, workflowId: string, begunBefore: number): Promise<void> {
  const { temporal, log } = platform;
  try {
    const { raw, runId } = await temporal.workflow.getHandle(workflowId).describe();
    for (const { activityId, state, lastStartedTime } of raw.pendingActivities ?? []) {
      if (state !== STARTED || tsToMs(lastStartedTime) > begunBefore) continue;
      log.warn({ workflowId, activityId }, 'an activity has lost its worker; will try again');
      const failure = Object.assign(ApplicationFailure.retryable('WORKER_LOST', 'WORKER_LOST'), {
        stack: '',
      });
      await temporal.activity.fail({ workflowId, runId, activityId: activityId! }, failure);
    }
    for (const child of raw.pendingChildren ?? [])
      await failAttempts(platform, child.workflowId!, begunBefore);
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError || error instanceof ActivityNotFoundError)) throw error;
  }
}

/**
 * Finds the activities whose worker has died. Heartbeats would do that too, but Temporal commits each one to its
 * database, and a few hundred open streams fill that. Here a worker writes one row a second for all that it runs.
 */
export class RollCall {
  readonly #platform: Platform;
  readonly #findUnattended: FindUnattended;
  readonly #id = newId('worker');
  readonly #running = new Set<{ workflowId: string }>();
  #missingSince = new Map<string, number>();

  constructor(platform: Platform, findUnattended: FindUnattended) {
    this.#platform = platform;
    this.#findUnattended = findUnattended;
  }

  /** Hold the result while an activity of this workflow runs. */
  attend(workflowId: string): Disposable {
    const activity = { workflowId };
    this.#running.add(activity);
    return { [Symbol.dispose]: () => void this.#running.delete(activity) };
  }

  get #own(): string[] {
    return Array.from(this.#running, ({ workflowId }) => workflowId);
  }

  async report(): Promise<void> {
    if (this.#running.size > 0) await this.#platform.prepared(REPORT, [this.#id, this.#own]);
  }

  /** To be wrong here is safe, since an attempt is shut out by the next. It only costs a model call. */
  async retryLost(): Promise<void> {
    const earlier = this.#missingSince;
    // After an outage of the database, the count begins again, so that the other workers can report first.
    this.#missingSince = new Map();
    const unattended = await this.#findUnattended(this.#platform, this.#own);
    const now = Date.now();
    const lost = new Set(unattended.filter((id) => now - (earlier.get(id) ?? now) >= LAPSE_MS));
    for (const id of unattended) this.#missingSince.set(id, lost.has(id) ? now : (earlier.get(id) ?? now));
    for (const id of lost) {
      await this.#platform.temporal.withDeadline(Date.now() + 5000, () =>
        failAttempts(this.#platform, id, now - 2 * LAPSE_MS),
      );
    }
  }
}
