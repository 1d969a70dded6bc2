import { sha256 } from '../../infra/ids.ts';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { canonicalJson, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { errorForModel } from '../../sdk/named-tools.ts';
import { identityOf } from './offered-tool.ts';
import type { Effect, PlannedCall, ToolOutcome } from './types.ts';

export type Failure = Pick<ExecutionError, 'code' | 'message' | 'issues' | 'details'>;

/** An error gets this much even when the turn's budget is spent, since the model must know what happened. */
const LEAST_ERROR_CHARACTERS = 600;
const MOST_ERROR_CHARACTERS = 4000;

const UNKNOWN_WRITE =
  'The request was sent and no answer came, so it may or may not have taken effect. Do not try it again. ' +
  'Check with a read if you can, and tell the user that the outcome is unknown.';

/** Cuts text to at most `maxCharacters`, notice included. If not even the notice fits, it stands alone. */
export function capText(text: string, maxCharacters: number): string {
  const notice =
    `\n[Truncated: the whole result has ${text.length} characters, and the rest was cut to fit this turn's limit. ` +
    'Do not take it as complete. A narrower request gives less.]';
  if (text.length <= Math.max(maxCharacters, notice.length)) return text;
  return text.slice(0, Math.max(0, maxCharacters - notice.length)).toWellFormed() + notice;
}

export function succeeded(text: string, maxCharacters: number, effect: Effect): ToolOutcome {
  return { output: capText(text, maxCharacters), isError: false, effect };
}

export function failed(failure: Failure, maxCharacters: number, effect: Effect = {}): ToolOutcome {
  const text = stringifyJson(errorForModel(failure));
  const room = Math.min(Math.max(maxCharacters, LEAST_ERROR_CHARACTERS), MOST_ERROR_CHARACTERS);
  return { output: capText(text, room), isError: true, errorCode: failure.code, effect };
}

/** The same for the same tool and arguments, whatever the tool's version or the order of the keys. */
export function hashOfCall({ target, arguments: text }: Pick<PlannedCall, 'target' | 'arguments'>): string {
  return sha256(canonicalJson([identityOf(target), parseJson(text)]));
}

/** For a call whose end nobody saw. Repeating such a write then needs the user's approval. */
export function unknownOutcome(call: PlannedCall, addendum = ''): ToolOutcome {
  const message = call.sideEffectFree
    ? 'No answer came. This tool changes nothing, so it may be called again.'
    : UNKNOWN_WRITE;
  const effect = { tool: call.name, unknownWrite: call.sideEffectFree ? undefined : hashOfCall(call) };
  return failed({ code: 'OUTCOME_UNKNOWN', message: message + addendum }, call.maxCharacters, effect);
}
