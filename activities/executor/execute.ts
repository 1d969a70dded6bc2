import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { JsonText } from '../../sdk/contracts/json.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { openSession } from '../gateway/session.ts';
import type { Sandbox, StartRun } from '../sandbox/sandbox.ts';
import { runAttempt, type Attempt } from './attempt.ts';
import { explainEnding, explainUnknownWrite, outputTooLarge } from './explain.ts';
import type { ExecutionRequest, Outcome, Verdict } from './types.ts';
import { checkValue } from './value-check.ts';

export interface ExecutorServices extends GatewayServices {
  sandbox: Sandbox;
}

/**
 * Runs one resource's code. Whatever the code or the API does is an `Outcome`. It throws `RATE_LIMITED` or
 * `UNAVAILABLE` before anything has run, and otherwise only what `beforeWrite` throws.
 */
export async function execute(services: ExecutorServices, request: ExecutionRequest): Promise<Outcome> {
  const { connection, constraints, resource } = request;
  const tenant = JSON.stringify([connection.accountId, connection.tenantId]);
  using admission = services.sandbox.admit(tenant);
  const error = await checkInput(request);
  if (error) return { ok: false, error, httpCalls: 0, logs: [] };

  const program = `${tenant}${constraints.memoryMb}:${request.programId}`;
  const attemptWith = (start: StartRun): Promise<Attempt> => {
    const session = openSession(services, connection, {
      ...request,
      readOnly: resource.readOnly,
      callerParses: true,
    });
    return runAttempt(start, session, program, request);
  };
  let attempt = await admission.together(attemptWith);
  if (attempt.ending.type === 'host-lost' && attempt.session.writeState === 'none') {
    attempt = await admission.apart(attemptWith);
  }

  const { session, logs } = attempt;
  const record = {
    httpCalls: session.httpCalls,
    logs: logs.map(({ level, message }) => ({ level, message: session.redactText(message) })),
  };
  if (session.preview) return { ok: true, output: new JsonText('null'), preview: session.preview, ...record };
  const verdict = await judge(attempt, request);
  if (verdict.ok) return { ...verdict, ...record };
  const { failures: http, acceptedWrites } = session;
  let { details } = verdict.error;
  if (http.length > 0) details = { ...details, http };
  if (acceptedWrites > 0) details = { ...details, acceptedWrites };
  return { ok: false, error: { ...verdict.error, details }, ...record };
}

async function checkInput({ resource, input }: ExecutionRequest): Promise<ExecutionError | undefined> {
  const refusal = { code: 'INVALID_INPUT', source: 'platform' } as const;
  if (Buffer.byteLength(input.text) > limits.inputBytes) {
    return { ...refusal, message: `A run's input may be at most ${formatBytes(limits.inputBytes)}.` };
  }
  const issues = await checkValue(resource.inputSchema, input.text);
  if (issues.length === 0) return undefined;
  return { ...refusal, message: `The input does not fit its schema. ${describeIssues(issues)}`, issues };
}

async function judge(attempt: Attempt, { resource, constraints }: ExecutionRequest): Promise<Verdict> {
  const { ending, session } = attempt;
  // Whatever the code made of it, the caller must not take a lost write for a failed or a finished one.
  if (session.writeState === 'unknown')
    return { ok: false, error: explainUnknownWrite(attempt, constraints) };
  if (ending.type !== 'returned') return { ok: false, error: explainEnding(ending, constraints, attempt) };
  if (Buffer.byteLength(ending.json) > limits.outputBytes) return { ok: false, error: outputTooLarge };

  // A large output is checked and redacted at the same time.
  const checking = checkValue(resource.outputSchema, ending.json);
  const redacting = session.redactJson(ending.json);
  // Redaction fails only for output that nests too deep, which the check reports.
  redacting.catch(() => {});
  const issues = (await checking).map((issue) => ({ ...issue, path: session.redactText(issue.path) }));
  if (issues.length === 0) return { ok: true, output: new JsonText(await redacting) };
  const message = `The output does not fit its schema. ${describeIssues(issues)}`;
  return { ok: false, error: { code: 'INVALID_OUTPUT', source: 'implementation', message, issues } };
}
