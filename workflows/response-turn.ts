import {
  ApplicationFailure,
  CancellationScope,
  executeChild,
  patched,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { Proxied } from '../activities/activity.ts';
import type { abandonTurn } from '../activities/conversations/finish.ts';
import type { takeStep } from '../activities/conversations/step.ts';
import type { callTool } from '../activities/conversations/tool-calls.ts';
import type { CallOrder, Ended } from '../activities/conversations/types.ts';
import type { ResponseStatus } from '../sdk/contracts/responses.ts';

type Activities = Proxied<{
  takeStep: typeof takeStep;
  callTool: typeof callTool;
  abandonTurn: typeof abandonTurn;
}>;

// There is no heartbeat. The workers' roll call finds an activity whose worker has died.
const options = {
  startToCloseTimeout: '20 minutes',
  retry: { initialInterval: '100 ms', maximumInterval: '5 seconds', maximumAttempts: 30 },
} as const;
const activities = proxyActivities<Activities>(options);
const localActivities = proxyLocalActivities<Pick<Activities, 'callTool'>>(options);

function runCall(
  responseId: string,
  { index, applicationCallId }: CallOrder,
  isLocal: boolean,
): Promise<unknown> {
  if (!applicationCallId) {
    const { callTool } = isLocal ? localActivities : activities;
    return callTool.executeWithOptions({ summary: `output item ${index}` }, [responseId, index]);
  }
  return executeChild('applicationCall', {
    workflowId: applicationCallId,
    args: [applicationCallId],
    typedSearchAttributes: workflowInfo()
      .typedSearchAttributes.getAll()
      .filter(({ key }) => key.name.startsWith('Tenon')),
    workflowTaskTimeout: '4 seconds',
    // A call that was sent must be settled, whatever becomes of the turn.
    parentClosePolicy: 'ABANDON',
    cancellationType: 'ABANDON',
  });
}

/** Each call reads and writes its turn's one row, so hundreds at once would hold all of a process's connections. */
const CALLS_AT_ONCE = 32;

function startCalls(responseId: string, calls: CallOrder[]): Promise<unknown>[] {
  if (calls.length <= CALLS_AT_ONCE || !patched('calls-take-turns')) {
    // Reads save a workflow task by running locally. Beside other calls they would hold those back.
    const isLocal = calls.every(({ isRead }) => isRead);
    return calls.map((call) => runCall(responseId, call, isLocal));
  }
  const run = (call: CallOrder): Promise<unknown> => runCall(responseId, call, false).catch(() => {});
  const waiting = calls.filter((call) => !call.applicationCallId).values();
  async function runWaiting(): Promise<void> {
    for (const call of waiting) await run(call);
  }
  // The time of an application's call is running already, so it cannot wait.
  const applicationCalls = calls.filter((call) => call.applicationCallId).map(run);
  return [...applicationCalls, ...Array.from({ length: CALLS_AT_ONCE }, runWaiting)];
}

async function converse(responseId: string): Promise<Ended> {
  let calls: CallOrder[] = [];
  for (let step = 0; ; step++) {
    const next = await activities.takeStep.executeWithOptions({ summary: `step ${step + 1}` }, [
      responseId,
      step,
      calls,
    ]);
    if ('ended' in next) return next;
    calls = next.calls;
    // The next step tells the model of a call that could not be finished.
    await Promise.allSettled(startCalls(responseId, calls));
  }
}

/** One turn: the model, its tool calls in parallel, and the model again, until it has answered. */
export async function responseTurn(responseId: string): Promise<ResponseStatus> {
  const { ended, errorCode } = await converse(responseId).catch(() =>
    CancellationScope.nonCancellable(() => activities.abandonTurn(responseId)),
  );
  if (errorCode) throw Object.assign(ApplicationFailure.nonRetryable(errorCode, errorCode), { stack: '' });
  return ended;
}
