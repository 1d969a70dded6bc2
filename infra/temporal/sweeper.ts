import { WorkflowNotFoundError } from '@temporalio/client';
import type { Platform } from '../platform.ts';

/** A kind of row that stays open until its workflow closes it. */
export interface Sweep<Services> {
  /** The ids of rows that were opened before this time and are still open. */
  findOpen(services: Services, before: Date): Promise<string[]>;
  /** Closes a row whose workflow is gone. Must do nothing to a row that has closed meanwhile. */
  settle(services: Services, id: string): Promise<void>;
}

const GRACE_MS = 5000;
const BATCH = 500;

/** Temporal's list lags a little, so it only spares the running ones a closer look. */
async function notListedAsRunning({ temporal }: Platform, ids: string[]): Promise<Set<string>> {
  const query = `ExecutionStatus = "Running" and WorkflowId in ("${ids.join('", "')}")`;
  const { executions } = await temporal.withDeadline(Date.now() + 5000, () =>
    temporal.workflowService.listWorkflowExecutions({
      namespace: temporal.options.namespace,
      query,
      pageSize: BATCH,
    }),
  );
  return new Set(ids).difference(new Set(executions.map(({ execution }) => execution?.workflowId)));
}

async function isAbandoned({ db, temporal }: Platform, workflowId: string): Promise<boolean> {
  if (await db.selectFrom('outbox').select('id').where('workflowId', '=', workflowId).executeTakeFirst())
    return false;
  try {
    const handle = temporal.workflow.getHandle(workflowId);
    const { status } = await temporal.withDeadline(Date.now() + 5000, () => handle.describe());
    return status.name !== 'RUNNING' && status.name !== 'PAUSED';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return true;
    throw error;
  }
}

/** Settles rows whose workflow was terminated, failed or lost, so that nothing stays stuck. */
export async function sweep<Services extends Platform>(
  services: Services,
  sweeps: Sweep<Services>[],
): Promise<void> {
  for (const { findOpen, settle } of sweeps) {
    const open = await findOpen(services, new Date(Date.now() - GRACE_MS));
    while (open.length > 0) {
      for (const id of await notListedAsRunning(services, open.splice(0, BATCH))) {
        if (await isAbandoned(services, id)) await settle(services, id);
      }
    }
  }
}
