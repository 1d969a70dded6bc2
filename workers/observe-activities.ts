import { defaultPayloadConverter } from '@temporalio/common';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { logFields } from '../infra/log.ts';
import { currentTraceparent, observe, traceIdOf, type Step } from '../infra/telemetry/observe.ts';

/** Gives each attempt at an activity its log fields, its span and its place in the metrics. */
export const observeActivities: ActivityInterceptorsFactory = ({ info }) => ({
  inbound: {
    execute(input, next) {
      const { traceparent } = input.headers;
      const facts = { workflowId: info.workflowExecution?.workflowId, attempt: info.attempt };
      const parent = traceparent && defaultPayloadConverter.fromPayload<string>(traceparent);
      const step: Step = { kind: 'activity', name: info.activityType, parent, ...facts };
      return observe(step, () =>
        logFields
          .run({ ...facts, traceId: traceIdOf(currentTraceparent() ?? parent) }, next, input)
          .catch((failure: { type?: string }) => {
            step.errorCode = failure.type;
            throw failure;
          }),
      );
    },
  },
});
