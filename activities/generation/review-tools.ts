import { reviewAnswer } from './answers.ts';
import { ask } from './ask.ts';
import { reviewBriefing } from './prompts/briefing.ts';
import { reviewerInstructions } from './prompts/reviewer.ts';
import { requireAnswer } from './read-answer.ts';
import { toFault } from './replies.ts';
import { defineStep, need, wasRepaired } from './step.ts';

/** A fresh call that sees the sources and the result, and nothing of how the result came about. */
export const reviewTools = defineStep('review', async (step) => {
  const { turn } = step;
  const [readings, blueprint, written, checked] = await Promise.all([
    need(step, 'selection'),
    need(step, 'plan'),
    need(step, 'code'),
    need(step, 'validation'),
  ]);
  const answer = await ask(step, reviewerInstructions, reviewBriefing(turn, readings, blueprint, checked));
  const { faults, reply } = requireAnswer(answer, reviewAnswer, 'review');
  if (faults.length === 0) return { product: null };
  const issues = faults.map(({ in: part, tool, message }) => ({ path: tool ?? '', code: part, message }));
  const isInCode = written !== null && faults.every((fault) => fault.in === 'code');
  // A selection and a second plan leave one of the turn's six model calls, and a repair takes two.
  const isOutOfCalls = readings.some(({ isExcerpt }) => isExcerpt) && (await wasRepaired(step, 'plan'));
  return {
    fault: { ...toFault(turn, 'review', 'REVIEW_FAILED', issues), ...(reply && { message: reply }) },
    retryWith: isInCode && !isOutOfCalls ? written : undefined,
  };
});
