import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  patched,
  proxyActivities,
} from '@temporalio/workflow';
import type { Proxied } from '../activities/activity.ts';
import type { generationActivities } from '../activities/generation/activities.ts';

const activities = proxyActivities<Proxied<typeof generationActivities>>({
  // Each stage keeps its own, much shorter, limit.
  startToCloseTimeout: '1 hour',
  heartbeatTimeout: '4 seconds',
  retry: { initialInterval: '1 second', maximumAttempts: 5 },
});

/** Makes at most six model calls: one for each of the four stages that use a model, and two for repairs. */
async function generate(turnId: string): Promise<void> {
  if ((await activities.readDocumentation(turnId, false)) !== 'passed') return;
  if ((await activities.selectSections(turnId, false)) !== 'passed') return;

  let verdict = await activities.planTools(turnId, false);
  const isReplanned = verdict === 'repairable';
  if (isReplanned) verdict = await activities.planTools(turnId, true);
  if (verdict !== 'passed') return;

  for (const repair of [false, true]) {
    verdict = await activities.writeCode(turnId, repair);
    if (verdict === 'passed') verdict = await activities.validateCode(turnId, repair);
    if (verdict === 'passed') {
      verdict = await activities.reviewTools(turnId, repair);
      if (isReplanned && !patched('repair-after-second-plan')) return;
    }
    if (verdict !== 'repairable') return;
  }
}

/** One message of a hosted authoring session, from its documentation to a reviewed draft. */
export async function generationTurn(turnId: string): Promise<void> {
  try {
    await generate(turnId);
    await activities.finishGeneration(turnId);
  } catch (error) {
    const cause = error instanceof ActivityFailure ? error.cause : undefined;
    const code = (cause instanceof ApplicationFailure && cause.type) || 'INTERNAL';
    if (code === 'GENERATION_CANCELLED') return;
    await CancellationScope.nonCancellable(() => activities.failGeneration(turnId, code));
    throw error;
  }
}
