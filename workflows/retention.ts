import { continueAsNew, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { Proxied } from '../activities/activity.ts';
import type { removeExpired } from '../activities/retention/expire.ts';

const activities = proxyActivities<Proxied<{ removeExpired: typeof removeExpired }>>({
  startToCloseTimeout: '10 minutes',
  heartbeatTimeout: '30 seconds',
  retry: { maximumAttempts: 5 },
});

/** Removes what has outlived its period, a batch at a time. A schedule starts it. */
export async function retention(): Promise<void> {
  while (await activities.removeExpired()) {
    if (workflowInfo().continueAsNewSuggested) await continueAsNew<typeof retention>();
  }
}
