import type { LogLine } from '../../sdk/contracts/execution.ts';
import type { Share } from './fairness.ts';
import type { Host, RunListener } from './host.ts';
import type { Ending, GuestRequest, Reply, Report, ResumeCommand, StartCommand } from './protocol.ts';

export interface Job extends Pick<StartCommand, 'program' | 'cpuMs' | 'memoryMb' | 'input' | 'context'> {
  code: string;
  timeoutMs: number;
}

export type RunEnding = Ending | { type: 'timeout' | 'stopped' | 'host-lost' };

export interface RunResult {
  ending: RunEnding;
  logs: LogLine[];
  /** Requests that the code made and did not wait for. */
  abandoned: number;
}

let lastRunId = 0;

/** Drives one run on a host, step by step. Whoever starts it answers its requests through `reply`. */
export class Run implements RunListener {
  readonly #id = ++lastRunId;
  readonly #result = Promise.withResolvers<RunResult>();
  readonly #chooseHost: () => Host;
  readonly #share: Share;
  readonly #job: Job;
  readonly #onRequest: (request: GuestRequest) => void;
  /** The first of these is waiting for a slot, or is on the host. */
  readonly #events: (StartCommand | ResumeCommand)[] = [];
  readonly #logs: LogLine[] = [];
  readonly #deadline: NodeJS.Timeout;
  #host: Host | undefined;
  #timer: NodeJS.Timeout | undefined;
  #unanswered = 0;
  #cpuMs = 0;
  #isOnHost = false;
  #ended = false;

  constructor(chooseHost: () => Host, share: Share, job: Job, onRequest: (request: GuestRequest) => void) {
    this.#chooseHost = chooseHost;
    this.#share = share;
    this.#job = job;
    this.#onRequest = onRequest;
    this.#deadline = setTimeout(() => this.#interrupt('timeout'), job.timeoutMs);
    this.#enqueue(this.#startCommand());
  }

  get result(): Promise<RunResult> {
    return this.#result.promise;
  }

  reply(reply: Reply): void {
    this.#enqueue({ type: 'resume', runId: this.#id, reply });
  }

  stop(): void {
    this.#interrupt('stopped');
  }

  lost(): void {
    // A run that is not tried again can never be cleared, so all that were running are suspects.
    if (this.#isOnHost) this.#cpuMs = Infinity;
    this.#end({ type: 'host-lost' });
  }

  report({ needsCode, requests, logs, wakeAt, ending, cpuMs, stuck }: Report): void {
    if (needsCode) return this.#host!.send(this.#startCommand(this.#job.code));
    this.#isOnHost = false;
    const event = this.#events[0]!;
    if (event.type === 'resume' && event.reply) this.#unanswered--;
    this.#unanswered += requests.length;
    // Code that has cost the host more than its limits allow counts as the heaviest there is.
    this.#cpuMs = stuck || ending?.type === 'memory-limit' ? Infinity : cpuMs;
    this.#logs.push(...logs);
    if (ending) return this.#end(ending);

    this.#events.shift();
    this.#share.endStep();
    if (this.#events.length > 0) this.#queueStep();
    this.#wakeAt(wakeAt);
    for (const request of requests) this.#onRequest(request);
  }

  #startCommand(code?: string): StartCommand {
    const { program, cpuMs, memoryMb, input, context } = this.#job;
    return { type: 'start', runId: this.#id, program, code, cpuMs, memoryMb, input, context };
  }

  #enqueue(event: StartCommand | ResumeCommand): void {
    if (!this.#ended && this.#events.push(event) === 1) this.#queueStep();
  }

  /** Runs that have begun go first, so that a tenant's backlog holds no isolates. */
  #queueStep(): void {
    this.#share.queueStep(this.#sendStep, this.#host !== undefined);
  }

  readonly #sendStep = (): void => {
    // Chosen only now, so that the runs queued behind a tenant's first endless loops go where it then belongs.
    this.#host ??= this.#chooseHost();
    this.#isOnHost = this.#host.alive;
    if (!this.#host.alive) return queueMicrotask(() => this.lost());
    this.#host.runs[this.#id] = this;
    this.#host.send(this.#events[0]!);
  };

  #wakeAt(time: number | undefined): void {
    clearTimeout(this.#timer);
    if (time === undefined) return;
    const delay = Math.max(0, Math.min(time - Date.now(), this.#job.timeoutMs));
    this.#timer = setTimeout(() => this.#enqueue({ type: 'resume', runId: this.#id }), delay);
  }

  #interrupt(type: 'timeout' | 'stopped'): void {
    if (this.#ended) return;
    this.#host?.send({ type: 'stop', runId: this.#id });
    this.#end({ type });
  }

  #end(ending: RunEnding): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#deadline);
    clearTimeout(this.#timer);
    delete this.#host?.runs[this.#id];
    this.#share.charge(this.#cpuMs);
    if (this.#events.length > 0) this.#share.dropStep(this.#sendStep);
    this.#result.resolve({ ending, logs: this.#logs, abandoned: this.#unanswered });
  }
}
