import type { ExecutionError, ExecutionResult } from '../../sdk/contracts/execution.ts';
import { JsonText, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Call, EndedCall, Ending } from '../calls/call.ts';
import type { Outcome, Verdict } from '../executor/types.ts';

const interrupted: ExecutionError = {
  code: 'OUTCOME_UNKNOWN',
  source: 'platform',
  message:
    'Tenon was interrupted after it sent a write, so the write may or may not have happened. ' +
    'Check in the other service before you try again.',
};

/** An outcome with no call to any service. */
export function failedOutcome(error: ExecutionError): Outcome {
  return { ok: false, error, httpCalls: 0, logs: [] };
}

/** Times a piece of work, and gives its outcome the form that the ledger stores. */
export async function toEnding(work: () => Promise<Outcome>): Promise<Ending> {
  const start = performance.now();
  const outcome = await work();
  const durationMs = Math.round((performance.now() - start) * 100) / 100;
  const errorCode = outcome.ok ? null : outcome.error.code;
  return {
    state: errorCode === 'OUTCOME_UNKNOWN' ? 'unknown' : 'done',
    errorCode,
    result: stringifyJson({ ...outcome, output: undefined, durationMs }),
    output: outcome.ok ? outcome.output.text : null,
    durationMs,
  };
}

/** A result with all but its output. */
export function toResultHead(
  { mode, subjectId }: Pick<Call, 'mode' | 'subjectId'>,
  call: Omit<EndedCall, 'output'>,
): string {
  const metadata = stringifyJson({
    executionId: call.id,
    implementationId: subjectId,
    mode,
    resource: call.tool ?? undefined,
    [mode === 'run' || mode === 'agent' ? 'version' : 'revision']: call.version ?? undefined,
    startedAt: call.startedAt.toISOString(),
  });
  const outcome = call.result ?? stringifyJson({ ...failedOutcome(interrupted), durationMs: 0 });
  return `${outcome.slice(0, -1)},${metadata.slice(1)}`;
}

/** The output is joined as text, so that a large one is never parsed here. */
export class ResultText extends JsonText<ExecutionResult> {
  readonly #output: string | null;

  constructor(head: string, output: string | null) {
    super(output === null ? head : `${head.slice(0, -1)},"output":${output}}`);
    this.#output = output;
  }

  /** For a caller that passes the output on. */
  get verdict(): Verdict {
    if (this.#output !== null) return { ok: true, output: new JsonText(this.#output) };
    return { ok: false, error: parseJson<{ error: ExecutionError }>(this.text).error };
  }
}

export function toResult(call: Pick<Call, 'mode' | 'subjectId'>, ended: EndedCall): ResultText {
  return new ResultText(toResultHead(call, ended), ended.output);
}
