import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';
import type { Proxied } from '../activities/activity.ts';
import type { publishIfTested, waitForTests } from '../activities/implementations/publish.ts';
import type { closeSetupLink } from '../activities/implementations/setup-links.ts';
import type { runTest } from '../activities/implementations/tests.ts';

const activities = proxyActivities<
  Proxied<{
    closeSetupLink: typeof closeSetupLink;
    runTest: typeof runTest;
    waitForTests: typeof waitForTests;
    publishIfTested: typeof publishIfTested;
  }>
>({
  startToCloseTimeout: '5 minutes',
  heartbeatTimeout: '4 seconds',
  retry: { initialInterval: '200 ms', maximumInterval: '5 seconds', maximumAttempts: 20 },
});

const saved = defineSignal('saved');

/** A setup link lives until its one save, or until its time is up. */
export async function setupLink(linkId: string, lifetimeSeconds: number): Promise<'saved' | 'expired'> {
  let isSaved = false;
  setHandler(saved, () => void (isSaved = true));
  if (await condition(() => isSaved, lifetimeSeconds * 1000)) return 'saved';
  await activities.closeSetupLink(linkId);
  return 'expired';
}

export async function testDraft(testId: string): Promise<void> {
  await activities.runTest(testId);
}

export async function publishDraft(publicationId: string): Promise<void> {
  while (!(await activities.publishIfTested(publicationId))) await activities.waitForTests(publicationId);
}
