import type { LogLine } from '../../sdk/contracts/execution.ts';

/**
 * A run is a series of steps. The parent sends one event, the host runs the code until it has nothing
 * left to do, and answers with one report. Timers, deadlines and the network all stay in the parent.
 */
export type HostCommand = StartCommand | ResumeCommand | { type: 'stop'; runId: number } | { type: 'exit' };

export interface StartCommand {
  type: 'start';
  runId: number;
  /** Isolates are kept for this name alone. */
  program: string;
  /** Sent only after a report with `needsCode`. */
  code?: string;
  cpuMs: number;
  memoryMb: number;
  /** JSON text. Without it the module is loaded and its function is not called. */
  input?: string;
  /** The plain fields of `ctx`, as JSON text. */
  context: string;
}

export interface ResumeCommand {
  type: 'resume';
  runId: number;
  /** Without a reply, the step runs the timer that is due. */
  reply?: Reply;
}

/** `json` is the value to resolve with, or else the fields of the error to throw. */
export interface Reply {
  id: number;
  ok: boolean;
  json: string;
}

export interface GuestRequest {
  id: number;
  /** `unreadable` asks again, for an error, about a request whose reply proved not to be JSON. */
  kind: 'request' | 'exchange' | 'unreadable';
  text: string;
}

export interface Exception {
  name: string;
  message: string;
  stack?: string;
  /** Set when this is the very error that a request was rejected with. */
  requestId?: number;
}

export type Ending =
  | { type: 'returned'; json: string }
  /** The exception, and then its causes. */
  | { type: 'threw'; chain: Exception[] }
  | { type: 'not-json'; message: string }
  | { type: 'imports'; specifier: string }
  | { type: 'no-function' | 'never-settles' }
  | { type: 'output-limit' | 'cpu-limit' | 'memory-limit' | 'request-flood' | 'request-limit' };

/** What code did in one step. */
export interface Effects {
  requests: GuestRequest[];
  logs: LogLine[];
  /** When the next timer is due, in milliseconds since the epoch. */
  wakeAt?: number;
  ending?: Ending;
}

export interface Report extends Effects {
  runId: number;
  /** The run's CPU time so far, less what the data that it was handed usually takes. */
  cpuMs: number;
  needsCode?: boolean;
  /** The run's isolate could not be stopped, so the host must take no new runs. */
  stuck?: boolean;
}

/** A host that has nothing to report sends an empty batch this often. */
export const HEARTBEAT_MS = 500;

/** Joins what is sent in one turn of the event loop, so that a busy process writes once for many runs. */
export function batched<Message>(send: (batch: Message[]) => void): (message: Message) => void {
  const pending: Message[] = [];
  return (message) => {
    if (pending.push(message) === 1) setImmediate(() => send(pending.splice(0)));
  };
}
