import { proxyActivities, sleep } from '@temporalio/workflow';
import type { Proxied } from '../activities/activity.ts';
import type { sendWebhook } from '../activities/webhooks/send.ts';

const activities = proxyActivities<Proxied<{ sendWebhook: typeof sendWebhook }>>({
  startToCloseTimeout: '1 minute',
  heartbeatTimeout: '10 seconds',
  retry: { maximumInterval: '1 minute' },
});

/** Sends one event to one endpoint, until it is accepted or the attempts run out. */
export async function webhookDelivery(deliveryId: string): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const delayMs = await activities.sendWebhook(deliveryId, attempt);
    if (delayMs === null) return;
    await sleep(delayMs);
  }
}
