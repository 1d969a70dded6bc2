import { toTenonError } from '../connection.ts';
import type { Invocation, ReportedOutcome } from '../contracts/application.ts';
import { TenonError } from '../contracts/error.ts';
import { stringifyJson } from '../contracts/json.ts';

const RETRY_MS = 250;

/** Tenon accepts a finish once, so it is safe to send again while no API process answers. Other events are sent once. */
export async function report(
  { callback, deadlineAtMs }: Invocation,
  method: 'result' | 'finish',
  input: ReportedOutcome,
): Promise<void> {
  const { url, token } = callback!;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const body = stringifyJson({ method, input });
  for (;;) {
    const signal = AbortSignal.timeout(Math.max(0, Math.ceil(deadlineAtMs - Date.now())));
    const error = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'manual' })
      .then(async (reply) => {
        if (!reply.ok) return toTenonError(reply);
        return Number(await reply.text()) > 0
          ? undefined
          : new TenonError('UNAVAILABLE', `${url} is not Tenon.`, { status: 200 });
      })
      .catch(
        (cause: unknown) => new TenonError('UNAVAILABLE', `No acknowledgement came from ${url}.`, { cause }),
      );
    if (!error) return;
    const isPassing = error.status === undefined || error.status >= 500;
    if (method !== 'finish' || !isPassing || Date.now() + RETRY_MS >= deadlineAtMs) throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
