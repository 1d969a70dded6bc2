import { AsyncResource } from 'node:async_hooks';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { GatewayReply, GatewaySession } from '../gateway/session-types.ts';
import type { GuestRequest } from '../sandbox/protocol.ts';
import type { RunResult } from '../sandbox/run.ts';
import type { StartRun } from '../sandbox/sandbox.ts';
import type { ExecutionRequest } from './types.ts';

export interface Attempt extends RunResult {
  /** Closed. */
  session: GatewaySession;
  /** The gateway's own record of each request that failed, which code cannot forge. */
  rejections: Map<number, ExecutionError>;
}

/** Joins one run in the sandbox to one session of the gateway, and closes the session after it. */
export async function runAttempt(
  start: StartRun,
  session: GatewaySession,
  program: string,
  { connection, resource, input, constraints, signal }: ExecutionRequest,
): Promise<Attempt> {
  const rejections = new Map<number, ExecutionError>();
  const refusals = new Map<number, () => Promise<GatewayReply>>();
  const answering = new Set<Promise<void>>();
  const faults: unknown[] = [];

  /** A reply that is JSON after all failed in the isolate for another reason, such as its depth. */
  async function refuse(id: number): Promise<GatewayReply> {
    const reply = await refusals.get(id)?.();
    if (reply && !reply.ok) return reply;
    const message = 'The reply could not be parsed in the sandbox.';
    return { ok: false, error: { code: 'HTTP_INVALID_RESPONSE', source: 'api', message } };
  }

  async function answer({ id, kind, text }: GuestRequest): Promise<void> {
    const reply = await (kind === 'unreadable' ? refuse(id) : session[kind](text));
    if (reply.ok && reply.refuse) refusals.set(id, reply.refuse);
    if (session.preview) return run.stop();
    if (!reply.ok) rejections.set(id, reply.error);
    run.reply({ id, ok: reply.ok, json: reply.ok ? reply.json : stringifyJson(reply.error) });
  }

  const { cpuMs, memoryMb, timeoutMs } = constraints;
  const { artifact, config } = connection;
  const context = stringifyJson({ resource: resource.key, config, credentials: session.credentials });
  const job = { program, code: artifact.code, cpuMs, memoryMb, timeoutMs, input: input.text, context };
  // Requests arrive as messages from the host, outside this run's trace and log fields.
  const inThisRun = new AsyncResource('run');
  const run = start(job, (request) => {
    const answered = inThisRun
      .runInAsyncScope(answer, undefined, request)
      .catch((fault: unknown) => {
        faults.push(fault);
        run.stop();
      })
      .finally(() => answering.delete(answered));
    answering.add(answered);
  });
  const stop = (): void => run.stop();
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);

  const result = await run.result;
  signal?.removeEventListener('abort', stop);
  // To abort a write would lose its outcome. The session's own deadline and signal bound this wait.
  while (session.writeState === 'in-flight' && answering.size > 0) await Promise.race(answering);
  session.close();
  if (faults.length > 0) throw faults[0];

  if (result.abandoned > 0 && result.ending.type === 'returned') {
    const message = `The code returned without awaiting ${result.abandoned} of its requests, which may not have been sent.`;
    result.logs.push({ level: 'warn', message });
  }
  return { ...result, session, rejections };
}
