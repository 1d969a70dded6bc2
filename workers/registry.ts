import type { Services } from '../activities/services.ts';
import type { Sweep } from '../infra/temporal/sweeper.ts';
import { turnSweep } from '../activities/conversations/chores.ts';
import { abandonTurn } from '../activities/conversations/finish.ts';
import { takeStep } from '../activities/conversations/step.ts';
import { callTool } from '../activities/conversations/tool-calls.ts';
import { stopApplicationCall } from '../activities/applications/calls.ts';
import { awaitApplicationFinish, sendApplicationCall } from '../activities/applications/send.ts';
import { generationActivities } from '../activities/generation/activities.ts';
import { generationSweep } from '../activities/generation/finish-turn.ts';
import { jobSweep } from '../activities/implementations/jobs.ts';
import { publishIfTested, waitForTests } from '../activities/implementations/publish.ts';
import { closeSetupLink, setupLinkSweep } from '../activities/implementations/setup-links.ts';
import { runTest } from '../activities/implementations/tests.ts';
import { removeExpired } from '../activities/retention/expire.ts';
import { sendWebhook, webhookSweep } from '../activities/webhooks/send.ts';

export type Activity = (services: Services, ...args: never[]) => Promise<unknown>;

/** Every activity, by the name that workflows call it by. */
export const activities: Record<string, Activity> = {
  ...generationActivities,
  closeSetupLink,
  runTest,
  waitForTests,
  publishIfTested,
  sendApplicationCall,
  awaitApplicationFinish,
  stopApplicationCall,
  takeStep,
  callTool,
  abandonTurn,
  sendWebhook,
  removeExpired,
};

/** Every kind of row that a workflow must close. */
export const sweeps: Sweep<Services>[] = [generationSweep, jobSweep, setupLinkSweep, turnSweep, webhookSweep];
