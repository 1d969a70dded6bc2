import { TenonError } from '../../sdk/contracts/error.ts';

/** All that a span, a metric or a request's log line may say. None is a secret, a user's text or a URL's path. */
export interface Facts {
  requestId?: string;
  accountId?: string;
  tenantId?: string | null;
  callerId?: string;
  responseId?: string;
  workflowId?: string;
  attempt?: number;
  method?: string;
  /** The pattern that matched, never the path that was asked for. */
  route?: string;
  host?: string;
  status?: number;
  callId?: string;
  subjectId?: string;
  tool?: string | null;
  version?: number | null;
  provider?: string;
  model?: string;
  inputTokens?: number;
  outputTokens?: number;
  errorCode?: string | null;
}

export type StepKind = 'request' | 'workflow' | 'activity' | 'turn' | 'call' | 'model' | 'upstream';

/** One piece of work. Its facts are complete when it ends. */
export interface Step extends Facts {
  kind: StepKind;
  /** One of a fixed few: a workflow's or activity's type, a call's mode, a turn's status. */
  name?: string;
  /** The W3C `traceparent` that came with work from another process. */
  parent?: string;
  /** How long work took that no one process saw whole. */
  seconds?: number;
}

export interface Observer {
  watch<Result>(step: Step, work: () => Promise<Result>): Promise<Result>;
  traceparent?(): string | undefined;
}

// Like the log's stream, these belong to the process, so that no function has to hand them down.
let observers: Observer[] = [];

export function addObserver(observer: Observer): Disposable {
  observers = [...observers, observer];
  return { [Symbol.dispose]: () => void (observers = observers.filter((other) => other !== observer)) };
}

/** An error's message may quote anything, so only its code or its class is told. */
function codeOf(error: unknown): string {
  return error instanceof TenonError ? error.code : ((error as object | null)?.constructor?.name ?? 'Error');
}

/** Shows work to tracing and metrics. With both off, it only calls `work`. */
export function observe<Result>(
  step: Step,
  work: () => Promise<Result>,
  factsOf?: (result: Result) => Facts,
): Promise<Result> {
  if (observers.length === 0) return work();
  async function described(): Promise<Result> {
    try {
      const result = await work();
      Object.assign(step, factsOf?.(result));
      return result;
    } catch (error) {
      step.errorCode ??= codeOf(error);
      throw error;
    }
  }
  return observers.reduce((inner, observer) => () => observer.watch(step, inner), described)();
}

/** Shows that something has just ended. */
export function mark(step: Step): void {
  void observe(step, async () => {});
}

/** Lets another process continue the current trace. Undefined while tracing is off. */
export function currentTraceparent(): string | undefined {
  return observers.find((observer) => observer.traceparent)?.traceparent!();
}

export function traceIdOf(traceparent: string | undefined): string | undefined {
  return (
    traceparent && /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/.exec(traceparent)?.[1]
  );
}
