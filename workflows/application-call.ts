import { CancellationScope, proxyActivities } from '@temporalio/workflow';
import type { Proxied } from '../activities/activity.ts';
import type { stopApplicationCall } from '../activities/applications/calls.ts';
import type { awaitApplicationFinish, sendApplicationCall } from '../activities/applications/send.ts';

// These have no heartbeat. The workers' roll call reaches them through their turn.
const activities = proxyActivities<
  Proxied<{
    sendApplicationCall: typeof sendApplicationCall;
    awaitApplicationFinish: typeof awaitApplicationFinish;
    stopApplicationCall: typeof stopApplicationCall;
  }>
>({
  startToCloseTimeout: '6 minutes',
  retry: { initialInterval: '200 ms', maximumInterval: '5 seconds', maximumAttempts: 20 },
});

/** Sends one call to an application, once, and waits for its end. The result is in the ledger. */
export async function applicationCall(callId: string): Promise<void> {
  try {
    const hasEnded = await activities.sendApplicationCall(callId);
    if (!hasEnded) await activities.awaitApplicationFinish(callId);
  } catch (error) {
    await CancellationScope.nonCancellable(() => activities.stopApplicationCall(callId));
    throw error;
  }
}
