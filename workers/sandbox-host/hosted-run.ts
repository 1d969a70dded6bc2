import type { Effects, Ending, ResumeCommand, StartCommand } from '../../activities/sandbox/protocol.ts';
import { ImportRefused, type Cell } from './cell.ts';
import { CpuMeter } from './cpu-meter.ts';
import { guardAgainstRunaway } from './last-resort.ts';

/** Reading and writing JSON is Tenon's work as much as the code's, so data brings CPU time with it. */
const ALLOWANCE_MS_PER_CHARACTER = 100 / (1024 * 1024);

/** The allowance is generous. This is nearer to what the work takes, and all that fairness overlooks. */
const USUAL_SHARE_OF_ALLOWANCE = 0.25;
const LONGEST_TEXT = 20_000;

/** V8 cannot interrupt every built-in, and a thread that is inside one can be ended only with its process. */
const STUCK_MS = 1000;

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
  isStuck = false;
  readonly #meter: CpuMeter;
  readonly #limitMs: number;
  #allowanceMs = 0;
  #loadFailure: Ending | undefined;
  /** Set while a step is under way. It ends the step without waiting for the isolate. */
  #cutShort: ((ending: Ending) => void) | undefined;
  #work: Promise<unknown> | undefined;
  #excess: Ending | undefined;

  constructor(cell: Cell, limitMs: number) {
    this.cell = cell;
    this.#limitMs = limitMs;
    this.#meter = new CpuMeter(cell, (type) => this.stop({ type }));
    cell.onWrecked = () => this.#giveUp({ type: 'memory-limit' });
  }

  get cpuMs(): number {
    return Math.max(0, this.#meter.usedMs - this.#allowanceMs * USUAL_SHARE_OF_ALLOWANCE);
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

  /** Ends the run. A step under way ends once its isolate has stopped, or is known to be stuck. */
  stop(excess: Ending): void {
    this.#excess = excess;
    this.cell.dispose();
    const waiting = setTimeout(() => this.#giveUp(excess), STUCK_MS);
    void this.#work!.then(() => clearTimeout(waiting));
  }

  #giveUp(ending: Ending): void {
    this.isStuck = true;
    this.#cutShort?.(ending);
    guardAgainstRunaway();
  }

  async #step(command: StartCommand | ResumeCommand): Promise<Effects> {
    if (command.type === 'start') await this.cell.prepare();
    const budgetMs = this.#limitMs + this.#allowanceMs;
    const effects = await this.#meter.measure(budgetMs, () =>
      command.type === 'start' ? this.#start(command) : this.cell.resume(command.reply),
    );
    if (this.#meter.usedMs > budgetMs) this.#excess ??= { type: 'cpu-limit' };
    if (this.#excess) return { ...effects, ending: this.#excess };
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
    if (this.#excess) return this.#excess;
    // Otherwise only its memory limit makes an isolate dispose of itself.
    return this.cell.isolate.isDisposed ? { type: 'memory-limit' } : describeLoadFailure(error);
  }
}
