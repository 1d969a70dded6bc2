import { Worker, type NativeConnection } from '@temporalio/worker';
import { deleteExpiredTokens } from '../activities/accounts/tokens.ts';
import { abandonExpired } from '../activities/calls/queries.ts';
import { eraseExpired, findUnattendedTurns } from '../activities/conversations/chores.ts';
import { deleteExpiredAccess } from '../activities/gateway/cleanup.ts';
import { totalCalls } from '../activities/reports/call-totals.ts';
import { ensureRetentionSchedule } from '../activities/retention/schedule.ts';
import type { Services } from '../activities/services.ts';
import { repeat } from '../infra/repeat.ts';
import { StartError } from '../infra/start-error.ts';
import { deliverOverdue } from '../infra/temporal/outbox.ts';
import { ROLL_CALL_MS, RollCall } from '../infra/temporal/roll-call.ts';
import { registerSearchAttributes } from '../infra/temporal/search-attributes.ts';
import { sweep } from '../infra/temporal/sweeper.ts';
import { bindActivity } from './activity-boundary.ts';
import { observeActivities } from './observe-activities.ts';
import { activities, sweeps } from './registry.ts';
import { workflowBundlePath } from './workflow-bundle.ts';

/** Activities mostly wait on a model or an API. */
const SLOTS = 2000;

export interface RunningWorker extends AsyncDisposable {
  /** Rejects if the worker cannot go on. */
  ended: Promise<void>;
}

/** Runs workflows and activities, and the chores that finish what a crash left undone. */
export async function startWorker(services: Services, connection: NativeConnection): Promise<RunningWorker> {
  const { db, log, settings, temporal } = services;
  await registerSearchAttributes(temporal, log);
  const rollCall = new RollCall(services, findUnattendedTurns);
  const worker = await Worker.create({
    connection,
    namespace: temporal.options.namespace,
    taskQueue: settings.TENON_TASK_QUEUE,
    workflowBundle: { codePath: await workflowBundlePath() },
    activities: Object.fromEntries(
      Object.entries(activities).map(([name, activity]) => [
        name,
        bindActivity(services, rollCall, activity),
      ]),
    ),
    interceptors: { activity: [observeActivities] },
    maxConcurrentActivityTaskExecutions: SLOTS,
    // A local activity also holds its workflow's task and its place in the cache.
    maxConcurrentLocalActivityExecutions: SLOTS,
    maxConcurrentWorkflowTaskExecutions: SLOTS,
    maxCachedWorkflows: SLOTS,
    // A task that finds no poller is first written to Temporal's database.
    workflowTaskPollerBehavior: { type: 'simple-maximum', maximum: 40 },
    stickyQueueScheduleToStartTimeout: '2s',
    // By default heartbeats are held back for 80% of their timeout, which leaves a busy worker no margin.
    maxHeartbeatThrottleInterval: '1s',
    shutdownGraceTime: '10s',
  }).catch((error: Error) => {
    if (error.name !== 'TransportError') throw error;
    throw new StartError(
      `Check TEMPORAL_NAMESPACE and its credentials. ${error.message.split(', details:')[0]}`,
    );
  });
  const ended = worker.run();
  const stopReporting = repeat(log, ROLL_CALL_MS, () => rollCall.report());
  const chores = [
    repeat(log, ROLL_CALL_MS, () => rollCall.retryLost()),
    repeat(log, 5000, () => abandonExpired(services.prepared)),
    repeat(log, 1000, () => deliverOverdue(services)),
    repeat(log, 5000, () => sweep(services, sweeps)),
    repeat(log, 15_000, () => eraseExpired(services)),
    repeat(log, 10_000, async () => void (await totalCalls(db))),
    repeat(log, 60_000, () => ensureRetentionSchedule(services)),
    repeat(log, 60_000, () => deleteExpiredTokens(db)),
    repeat(log, 60_000, () => deleteExpiredAccess(db)),
  ];
  return {
    ended,
    async [Symbol.asyncDispose]() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled([ended, ...chores.map((stop) => stop())]);
      await stopReporting();
    },
  };
}
