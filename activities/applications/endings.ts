import { checkAgainstSchema } from '../../infra/schema-check.ts';
import type { ReportedOutcome } from '../../sdk/contracts/application.ts';
import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import type { OpenCall } from './open-call.ts';

export type Ending =
  /** `output` is JSON text. */
  { ok: true; output: string; content?: string } | { ok: false; error: ExecutionError };

const MAX_MESSAGE = 4000;

const failureCodes: Record<string, ErrorCode> = {
  denied: 'APPLICATION_DENIED',
  incompatible_tool: 'APPLICATION_INCOMPATIBLE',
  invalid_input: 'INVALID_INPUT',
  invalid_output: 'INVALID_OUTPUT',
};

export function notSent(code: ErrorCode, why: string): Ending {
  return { ok: false, error: { code, source: 'platform', message: `${why} The call was not sent.` } };
}

/** The call left and gave no result. `code` is what that means for a read. */
export function unanswered(
  { sideEffectFree }: Pick<OpenCall, 'sideEffectFree'>,
  code: ErrorCode,
  why: string,
): Ending {
  const error = sideEffectFree
    ? { code, message: why }
    : {
        code: 'OUTCOME_UNKNOWN' as const,
        message: `${why} The call was sent, and may or may not have taken effect.`,
      };
  return { ok: false, error: { ...error, source: 'platform' } };
}

export function timedOut(call: Pick<OpenCall, 'sideEffectFree'>): Ending {
  return unanswered(call, 'TIMEOUT', 'The application gave no result before its deadline.');
}

function failed(call: OpenCall, { code, message }: { code: string; message: string }): Ending {
  if (code === 'timeout') return timedOut(call);
  const known = Object.hasOwn(failureCodes, code) ? failureCodes[code] : undefined;
  const text = call
    .redact(known || code === 'tool_error' ? message : `${code}: ${message}`)
    .slice(0, MAX_MESSAGE);
  return { ok: false, error: { code: known ?? 'APPLICATION_ERROR', source: 'api', message: text } };
}

/** What the application's own word on a call comes to. Only `status` decides: a value is data, whatever it says. */
export function toEnding(call: OpenCall, outcome: ReportedOutcome): Ending {
  if (outcome.status === 'error') return failed(call, outcome.error);
  if (outcome.status === 'timeout') return timedOut(call);
  if (outcome.status !== 'ok')
    return unanswered(call, 'CANCELLED', `The application reported the call as ${outcome.status}.`);

  const { value, content } = outcome;
  const output = stringifyJson(value);
  const issues = checkAgainstSchema(call.tool.outputSchema ?? {}, output);
  if (issues.length > 0) {
    return failed(call, {
      code: 'invalid_output',
      message: `The tool ran, but its output does not fit its schema. ${describeIssues(issues)}`,
    });
  }
  const text =
    content === undefined ? undefined : typeof content === 'string' ? content : stringifyJson(content);
  return { ok: true, output: call.redact(output), content: text && call.redact(text) };
}
