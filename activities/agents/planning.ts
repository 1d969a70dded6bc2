import type { z } from 'zod';
import { checkAgainstSchema } from '../../infra/schema-check.ts';
import { DISCOVERY_TOOL, REFERENCES_TOOL } from '../../sdk/contracts/agent.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { canonicalJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { toIssues } from '../../sdk/contracts/values.ts';
import { readArguments } from '../models/results.ts';
import type { ToolCallItem } from '../models/types.ts';
import { discover, discoveryInput } from './discovery.ts';
import { toOutcome } from './effects.ts';
import type { OfferedTool } from './offered-tool.ts';
import { failed, hashOfCall, type Failure } from './outcomes.ts';
import { readReferences, referencesInput } from './references.ts';
import { withCarriedInputs } from './sticky-inputs.ts';
import type { Memory, Plan, PlannedCall, ToolOutcome } from './types.ts';

type ModelCall = Pick<ToolCallItem, 'name' | 'arguments'>;

export interface Step {
  tools: OfferedTool[];
  memory: Memory;
  /** The turn's whole budget for results. */
  toolResultCharacters: number;
}

/** One step never takes all that is left, so that a large result does not blind the steps after it. */
const STEP_SHARE = 0.75;

function shareOf({ memory, toolResultCharacters }: Step, calls: number): number {
  return Math.floor((Math.max(0, toolResultCharacters - memory.turn.resultCharacters) * STEP_SHARE) / calls);
}

const invalid = (issues: Issue[]): Failure => ({
  code: 'INVALID_INPUT',
  message: "The arguments do not fit the tool's schema, so it was not called.",
  issues,
});

function refused(failure: Failure, maxCharacters: number, internal = false): Plan {
  return { kind: 'answered', outcome: failed(failure, maxCharacters), internal };
}

function answerInternally<Input>(
  schema: z.ZodType<Input>,
  input: Json,
  maxCharacters: number,
  answer: (input: Input) => ToolOutcome,
): Plan {
  const parsed = schema.safeParse(input);
  if (!parsed.success) return refused(invalid(toIssues(parsed.error)), maxCharacters, true);
  return { kind: 'answered', outcome: answer(parsed.data), internal: true };
}

function planTool(tool: OfferedTool, input: Json, memory: Memory, maxCharacters: number): Plan {
  const { name, title, server, target, sideEffectFree } = tool;
  const text = stringifyJson(withCarriedInputs(tool, input, memory));
  const call = { name, title, server, target, arguments: text, sideEffectFree, maxCharacters };
  // Checked here too, so that nobody is asked to approve a call that cannot run.
  const issues = checkAgainstSchema(tool.inputSchema, text);
  if (issues.length > 0) {
    const outcome = toOutcome(call, tool.policy, { ok: false, error: invalid(issues) });
    return { kind: 'answered', outcome, internal: false };
  }
  const isRepeat = memory.unknownWrites.length > 0 && memory.unknownWrites.includes(hashOfCall(call));
  return {
    kind: 'call',
    call,
    approval: isRepeat ? 'unknown_outcome' : tool.needsApproval ? 'policy' : null,
  };
}

export function planCalls(step: Step, calls: ModelCall[]): Plan[] {
  const { tools, memory } = step;
  const maxCharacters = shareOf(step, calls.length);
  let reads = 0;
  return calls.map((call) => {
    const { name } = call;
    const parsed = readArguments(call);
    if (!parsed.ok) {
      const isInternal = name === DISCOVERY_TOOL || name === REFERENCES_TOOL;
      return refused({ code: 'INVALID_INPUT', message: parsed.message }, maxCharacters, isInternal);
    }
    if (name === DISCOVERY_TOOL) {
      return answerInternally(discoveryInput, parsed.input, maxCharacters, (input) =>
        discover(tools, input, maxCharacters),
      );
    }
    if (name === REFERENCES_TOOL) {
      return answerInternally(referencesInput, parsed.input, maxCharacters, (input) =>
        readReferences(memory, input, { maxCharacters, earlierReads: reads++ }),
      );
    }
    const tool = tools.find((candidate) => candidate.name === name);
    if (tool) return planTool(tool, parsed.input, memory, maxCharacters);
    return refused({ code: 'NOT_FOUND', message: `No tool called "${name}" is available.` }, maxCharacters);
  });
}

/** An approval covers one version of one tool, and holds only while the agent still offers it. */
export function confirmCalls(step: Step, calls: PlannedCall[]): Plan[] {
  const maxCharacters = shareOf(step, calls.length);
  return calls.map((call) => {
    const tool = step.tools.find(({ target }) => canonicalJson(target) === canonicalJson(call.target));
    if (tool) return { kind: 'call', call: { ...call, maxCharacters }, approval: null };
    const message =
      'The tool has changed or was withdrawn since approval was asked for, so it was not called.';
    return refused({ code: 'VERSION_CONFLICT', message }, maxCharacters);
  });
}
