import type { Action } from '../../sdk/contracts/agent.ts';
import { parseJson, type Json, type JsonText } from '../../sdk/contracts/json.ts';
import type { ConnectLink } from '../../sdk/contracts/turn-context.ts';
import { isRecord } from './fields.ts';
import { controlsFrom } from './host-search.ts';
import { failed, hashOfCall, succeeded, unknownOutcome, type Failure } from './outcomes.ts';
import { recordsOf, toCard, totalOf } from './records.ts';
import { referenceLimits, toReference } from './references.ts';
import { carriedInputs, pick } from './sticky-inputs.ts';
import type { Effect, PlannedCall, ToolOutcome } from './types.ts';

/** How a published resource or an application tool ended. `content` is what the model reads in place of the output. */
export type CallResult = (
  | { ok: true; output: JsonText; content?: string }
  | { ok: false; error: Failure; connectLink?: ConnectLink }
) & {
  /** More for the model to read, after the result or the error's message. */
  addendum?: string;
};

/** A refinement stays the user's intent even if its lookup fails. */
function attemptEffect(call: PlannedCall, { stickyInputs }: Action): Effect {
  const input = parseJson(call.arguments);
  const sticky = stickyInputs && isRecord<Json>(input) ? pick(input, stickyInputs) : undefined;
  return { tool: call.name, attempted: hashOfCall(call), sticky };
}

function lookupEffect(call: PlannedCall, policy: Action, inputHash: string, outputText: JsonText): Effect {
  const { cards, referenceField } = policy;
  if (!(cards ?? referenceField ?? policy.records ?? policy.hostSearch ?? policy.stickyInputs)) return {};
  const output = outputText.parse();
  const records = recordsOf(output, policy);
  if (!records) return {};
  const action = call.name;
  const first = records.slice(0, referenceLimits.positions);
  const references = referenceField ? first.map((record) => toReference(record, policy)) : [];
  return {
    resultSet: references.length > 0 ? { action, references } : undefined,
    lookup: {
      action,
      inputHash,
      refines: carriedInputs(policy).length > 0,
      returnedCount: records.length,
      totalCount: totalOf(output, policy),
      cards: cards ? first.flatMap((record) => toCard(record, action, cards) ?? []) : [],
      hostSearch: controlsFrom(policy, parseJson(call.arguments)),
    },
  };
}

/** Turns a result into what the model is told and what the conversation remembers. */
export function toOutcome(call: PlannedCall, policy: Action, result: CallResult): ToolOutcome {
  const attempt = attemptEffect(call, policy);
  const addendum = result.addendum ? `\n${result.addendum}` : '';
  if (result.ok) {
    const lookup = lookupEffect(call, policy, attempt.attempted!, result.output);
    const effect = { ...attempt, ...lookup, settledWrite: attempt.attempted };
    return succeeded((result.content ?? result.output.text) + addendum, call.maxCharacters, effect);
  }
  const { code, message, issues, details } = result.error;
  if (code === 'OUTCOME_UNKNOWN') {
    const outcome = unknownOutcome(call, addendum);
    return { ...outcome, effect: { ...attempt, ...outcome.effect } };
  }
  // A value that the tool refuses would spoil every later call, so it does not stick.
  const sticky = code === 'INVALID_INPUT' ? undefined : attempt.sticky;
  const unknownWrite = details?.acceptedWrites ? attempt.attempted : undefined;
  const effect = { ...attempt, sticky, unknownWrite, connectLink: result.connectLink };
  return failed({ code, message: message + addendum, issues, details }, call.maxCharacters, effect);
}
