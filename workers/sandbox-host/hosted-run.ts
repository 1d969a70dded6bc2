import type { Effects, Ending, ResumeCommand, StartCommand } from '../../activities/sandbox/protocol.ts';
import { ImportRefused, type Cell } from './cell.ts';
import { CpuMeter } from './cpu-meter.ts';

/** Reading and writing JSON is Tenon's work as much as the code's, so data brings CPU time with it. */
const ALLOWANCE_MS_PER_CHARACTER = 50 / (1024 * 1024);
const LONGEST_TEXT = 20_000;
const STUCK_MS = 5000;

/** The parent starts another host, and runs again what this one was running. */
function abandonHost(): void {
  process.kill(process.pid, 'SIGKILL');
}

function describeLoadFailure(error: unknown): Ending {
  if (error instanceof ImportRefused) return { type: 'imports', specifier: error.message.slice(0, 200) };
  const { name, message, stack } = error instanceof Error ? error : new Error(String(error));
  const [shortName, shortMessage] = [name, message].map((text) => String(text).slice(0, LONGEST_TEXT));
  return {
    type: 'threw',
    chain: [{ name: shortName!, message: shortMessage!, stack: stack?.slice(0, LONGEST_TEXT) }],
  };
}

/** One run, as the host sees it: its steps, held to its CPU and memory limits. */
export class HostedRun {
  readonly cell: Cell;
  endedCleanly = false;
  readonly #meter: CpuMeter;
  readonly #limitMs: number;
  #allowanceMs = 0;
  #loadFailure: Ending | undefined;
  /** Set while a step is under way. It ends the step without waiting for the isolate. */
  #cutShort: ((ending: Ending) => void) | undefined;
  #work: Promise<unknown> | undefined;

  constructor(cell: Cell, limitMs: number) {
    this.cell = cell;
    this.#limitMs = limitMs;
    this.#meter = new CpuMeter(cell, (type) => this.stop({ type }));
    cell.onWrecked = () => {
      this.#cutShort?.({ type: 'memory-limit' });
      // Late enough for the report to leave first, so that the culprit is not run again.
      setTimeout(abandonHost, 50);
    };
  }

  get cpuMs(): number {
    return Math.max(0, this.#meter.usedMs - this.#allowanceMs);
  }

  step(command: StartCommand | ResumeCommand): Promise<Effects> {
    const data = command.type === 'start' ? command.input : command.reply?.json;
    this.#allowanceMs += (data?.length ?? 0) * ALLOWANCE_MS_PER_CHARACTER;
    return new Promise((resolve) => {
      const cutShort = (ending: Ending): void => resolve({ requests: [], logs: [], ending });
      this.#cutShort = cutShort;
      this.#work = this.#step(command).then(resolve, (error: unknown) => cutShort(this.#explain(error)));
    });
  }

  stop(ending?: Ending): void {
    if (ending) this.#cutShort?.(ending);
    this.cell.dispose();
    // V8 cannot interrupt every built-in, and a thread that ignores this can be ended only with the process.
    const stuck = setTimeout(abandonHost, STUCK_MS);
    void this.#work!.then(() => clearTimeout(stuck));
  }

  async #step(command: StartCommand | ResumeCommand): Promise<Effects> {
    if (command.type === 'start') await this.cell.prepare();
    const budgetMs = this.#limitMs + this.#allowanceMs;
    const effects = await this.#meter.measure(budgetMs, () =>
      command.type === 'start' ? this.#start(command) : this.cell.resume(command.reply),
    );
    if (this.#meter.usedMs > budgetMs) return { ...effects, ending: { type: 'cpu-limit' } };
    const isCheck = command.type === 'start' && command.input === undefined;
    this.endedCleanly = !isCheck && ['returned', 'threw'].includes(effects.ending?.type ?? '');
    return { ...effects, ending: this.#loadFailure ?? effects.ending };
  }

  #start({ context, input }: StartCommand): Promise<Effects> {
    // An isolate takes its tasks in order, so both go to its thread in one trip.
    this.cell.load().catch((error: unknown) => (this.#loadFailure = describeLoadFailure(error)));
    return this.cell.start(context, input);
  }

  #explain(error: unknown): Ending {
    // Only its memory limit makes an isolate dispose of itself.
    return this.cell.isolate.isDisposed ? { type: 'memory-limit' } : describeLoadFailure(error);
  }
}
