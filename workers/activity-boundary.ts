import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { Superseded } from '../activities/conversations/turn-store.ts';
import type { Services } from '../activities/services.ts';
import { isDatabaseOutage } from '../infra/database/outage.ts';
import type { RollCall } from '../infra/temporal/roll-call.ts';
import { TenonError } from '../sdk/contracts/error.ts';
import type { Activity } from './registry.ts';

const HEARTBEAT_MS = 1000;

/** A history may hold an error's code, never its text. A refusal is final; anything unexpected is retried. */
function toFailure(error: unknown, { log }: Services): Error {
  if (error instanceof CancelledFailure) return error;
  const isRefusal = error instanceof TenonError;
  const isSuperseded = error instanceof Superseded;
  if (!isRefusal && !isSuperseded) {
    const { activityType } = Context.current().info;
    log[isDatabaseOutage(error) ? 'warn' : 'error']({ error, activityType }, 'an activity failed');
  }
  const code = isRefusal ? error.code : isSuperseded ? 'SUPERSEDED' : 'INTERNAL';
  const failure = ApplicationFailure.create({
    message: code,
    type: code,
    nonRetryable: isRefusal && error.retryAfter === undefined,
    nextRetryDelay: isRefusal && error.retryAfter ? error.retryAfter * 1000 : undefined,
    // The SDK logs a warning for any other.
    category: isSuperseded ? 'BENIGN' : undefined,
  });
  failure.stack = '';
  return failure;
}

/** Gives an activity its services, shows that it is alive while it runs, and keeps its errors' text out of Temporal. */
export function bindActivity(
  services: Services,
  rollCall: RollCall,
  activity: Activity,
): (...args: never[]) => Promise<unknown> {
  return async (...args) => {
    const context = Context.current();
    const { workflowExecution, heartbeatTimeoutMs } = context.info;
    using _attending = rollCall.attend(workflowExecution!.workflowId);
    using _heartbeat = heartbeatTimeoutMs ? setInterval(() => context.heartbeat(), HEARTBEAT_MS) : undefined;
    try {
      return await activity(services, ...args);
    } catch (error) {
      throw toFailure(error, services);
    }
  };
}
