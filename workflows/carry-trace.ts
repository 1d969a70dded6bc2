import {
  defaultPayloadConverter,
  workflowInfo,
  type Headers,
  type WorkflowInterceptorsFactory,
} from '@temporalio/workflow';

function withTraceHeader<Input extends { headers: Headers }>(input: Input): Input {
  const traceparent = workflowInfo().memo?.traceparent;
  if (!traceparent) return input;
  return {
    ...input,
    headers: { ...input.headers, traceparent: defaultPayloadConverter.toPayload(traceparent) },
  };
}

/** Hands the trace in a workflow's memo on to its activities and children. With tracing off there is none. */
export const interceptors: WorkflowInterceptorsFactory = () => ({
  outbound: [
    {
      scheduleActivity: (input, next) => next(withTraceHeader(input)),
      scheduleLocalActivity: (input, next) => next(withTraceHeader(input)),
      startChildWorkflowExecution: (input, next) =>
        next({ ...input, options: { memo: workflowInfo().memo, ...input.options } }),
    },
  ],
});
