import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import type { Services } from '../activities/services.ts';
import type { RollCall } from '../infra/temporal/roll-call.ts';
import { TenonError } from '../sdk/contracts/error.ts';
import type { Activity } from './registry.ts';

const HEARTBEAT_MS = 1000;

/** A history may hold an error's code, never its text. A refusal is final; anything unexpected is retried. */
function toFailure(error: unknown, { log }: Services): Error {
  if (error instanceof CancelledFailure) return error;
  const isRefusal = error instanceof TenonError;
  if (!isRefusal)
    log.error({ error, activityType: Context.current().info.activityType }, 'an activity failed');
  const code = isRefusal ? error.code : 'INTERNAL';
  const failure = ApplicationFailure.create({
    message: code,
    type: code,
    nonRetryable: isRefusal && error.retryAfter === undefined,
    nextRetryDelay: isRefusal && error.retryAfter ? error.retryAfter * 1000 : undefined,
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
