import { observe, type Step } from '../../infra/telemetry/observe.ts';
import type { EgressError } from './error.ts';

/** Tells the host alone, since a path or a query can hold a secret. */
export function observeUpstream<Reply extends { status: number }>(
  url: URL,
  method: string | undefined,
  send: () => Promise<Reply>,
): Promise<Reply> {
  const step: Step = { kind: 'upstream', method: method ?? 'GET', host: url.hostname };
  const noteFailure = (error: Partial<EgressError> | undefined): never => {
    step.errorCode = error?.reason;
    throw error;
  };
  return observe(
    step,
    () => send().catch(noteFailure),
    ({ status }) => ({ status }),
  );
}
