import { coderInstructions } from '../../activities/generation/prompts/coder.ts';
import { exampleCode, examplePlan } from '../../activities/generation/prompts/examples.ts';
import { plannerInstructions } from '../../activities/generation/prompts/planner.ts';
import { reviewerInstructions } from '../../activities/generation/prompts/reviewer.ts';
import { selectorInstructions } from '../../activities/generation/prompts/selector.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { ModelCall, Reply, Script } from './model-server.ts';

const instructions = {
  selection: selectorInstructions,
  plan: plannerInstructions,
  code: coderInstructions,
  review: reviewerInstructions,
};

type Stage = keyof typeof instructions;

/** Which stage of generation sent this request, if any did. */
export function stageOf(call: ModelCall) {
  return (Object.keys(instructions) as Stage[]).find((stage) =>
    call.instructions.startsWith(instructions[stage]),
  );
}

/** A value as a model's JSON answer. */
export const json = (value: unknown): Reply => ({ text: stringifyJson(value) });

type Answer = Reply | string | Script;

/**
 * A script for the model server that answers by stage. A list gives one answer for each call, and then repeats its last.
 * By default it builds the prompts' worked example, from `exampleDocumentation`.
 */
export function generationScript(answers: Partial<Record<Stage, Answer | Answer[]>> = {}): Script {
  const all = {
    selection: json({ sections: [] }),
    plan: json(examplePlan),
    code: exampleCode,
    review: json({ faults: [] }),
    ...answers,
  };
  const counts = { selection: 0, plan: 0, code: 0, review: 0 };
  return (call) => {
    const stage = stageOf(call)!;
    const list = [all[stage]].flat();
    const answer = list[Math.min(counts[stage]++, list.length - 1)];
    return typeof answer === 'function' ? answer(call) : answer;
  };
}
