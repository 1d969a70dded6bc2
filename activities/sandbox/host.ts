import { spawn, type ChildProcess } from 'node:child_process';
import type { Logger } from 'pino';
import type { Command } from '../../infra/confinement.ts';
import { batched, HEARTBEAT_MS, type HostCommand, type Report } from './protocol.ts';

/** Counted in beats of our own timer, so that a stall of this process is not blamed on the host. */
const BEATS_UNTIL_HUNG = 6;
const BEATS_TO_START = 120;

export interface RunListener {
  report(report: Report): void;
  lost(): void;
}

/** One sandbox host process, as its parent sees it. It is killed when it stops answering. */
export class Host {
  /** Resolves once the host takes commands, or has died. */
  readonly started: Promise<void>;
  readonly exited: Promise<void>;
  /** Not a Map, whose outgrown tables would keep every ended run alive until a full collection. */
  readonly runs: Record<number, RunListener> = {};
  readonly send: (command: HostCommand) => void;
  alive = true;
  /** The end of what the process wrote to standard error. */
  complaint = '';
  readonly #child: ChildProcess;
  /** It finishes the runs that it has, and is then killed. */
  #retiring = false;
  #beatsLeft = BEATS_TO_START;

  constructor({ file, args }: Command, log: Logger) {
    const child = spawn(file, args, {
      env: {},
      cwd: '/',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      serialization: 'advanced',
      // Ctrl-C reaches a whole process group, and the host must outlive the runs that are draining.
      detached: true,
    });
    this.#child = child;
    const started = Promise.withResolvers<void>();
    this.started = started.promise;
    // A failed write means that the host is gone, which `close` reports.
    this.send = batched((commands) => child.send(commands, () => {}));
    child.stderr!.on('data', (chunk) => (this.complaint = (this.complaint + chunk).slice(-2000)));
    child.on('error', (error) => (this.complaint = error.message));
    child.on('message', (reports: Report[]) => {
      this.#beatsLeft = BEATS_UNTIL_HUNG;
      // One that got past a kill in its first instant.
      if (!this.alive) return this.send({ type: 'exit' });
      started.resolve();
      this.#retiring ||= reports.some(({ stuck }) => stuck);
      for (const report of reports) this.runs[report.runId]?.report(report);
      if (this.#retiring && this.runCount === 0) void this.close();
    });
    const watchdog = setInterval(() => --this.#beatsLeft < 0 && this.#kill(), HEARTBEAT_MS);
    this.exited = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        const facts = { code, signal, hung: this.#beatsLeft < 0, runs: this.runCount };
        if (this.alive) log.warn({ ...facts, complaint: this.complaint }, 'A sandbox host died');
        this.alive = false;
        clearInterval(watchdog);
        for (const run of Object.values(this.runs)) run.lost();
        started.resolve();
        resolve();
      });
    });
  }

  get takesRuns(): boolean {
    return this.alive && !this.#retiring;
  }

  get runCount(): number {
    return Object.keys(this.runs).length;
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  close(): Promise<void> {
    this.alive = false;
    this.#kill();
    return this.exited;
  }

  /** The whole group: a bubblewrap that is killed while it sets up leaves its child waiting for ever. */
  #kill(): void {
    const { pid, exitCode, signalCode } = this.#child;
    if (pid !== undefined && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
  }
}
