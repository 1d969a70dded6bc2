import { ScheduleAlreadyRunning } from '@temporalio/client';
import type { Platform } from '../../infra/platform.ts';

/** Creates the hourly schedule if it is missing. One that an operator has paused or changed is left as it is. */
export async function ensureRetentionSchedule({ temporal, settings }: Platform): Promise<void> {
  const taskQueue = settings.TENON_TASK_QUEUE;
  const scheduleId = `${taskQueue}-retention`;
  try {
    await temporal.withDeadline(Date.now() + 10_000, () =>
      temporal.schedule.create({
        scheduleId,
        spec: { intervals: [{ every: '1 hour' }] },
        action: { type: 'startWorkflow', workflowType: 'retention', workflowId: scheduleId, taskQueue },
        policies: { overlap: 'SKIP' },
      }),
    );
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
  }
}
