import { canReadUsage, watchUsage } from './usage.ts';

/** One thing to time. `turn` counts its calls, so that no two need ask the same. */
export interface Work<Reply = unknown> {
  /** The process that does the work. Its descendants count too. */
  pid?: number;
  /** Untimed. */
  prepare?(turn: number): unknown;
  send(turn: number): Promise<Reply>;
  /** Untimed. Throws unless the reply is right. */
  check(reply: Reply, turn: number): unknown;
}

/** Gives `check` the type of what `send` answers. */
export const work = <Reply>(parts: Work<Reply>): Work => parts;

export interface Load {
  /** Each sends its next call when it has checked the last. */
  callers?: number;
  /** Measuring ends after this time or this many calls, whichever comes first. */
  seconds?: number;
  count?: number;
  /** Untimed calls come first, for at most this long. */
  warmUpSeconds?: number;
}

export interface Figures {
  count: number;
  medianMs: number;
  p99Ms: number;
  slowestMs: number;
  perSecond?: number;
  /** For one call. */
  cpuMs?: number;
  peakMb?: number;
}

export function summarise(times: number[]): Figures {
  const sorted = times.toSorted((first, second) => first - second);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1];
  return { count: times.length, medianMs: at(0.5), p99Ms: at(0.99), slowestMs: at(1) };
}

class Stopwatch {
  readonly #work: Work;
  readonly #callers: number;
  #turn = 0;
  #times: number[] = [];
  #totals = { wallMs: 0, cpuMs: 0, peakMb: 0 };

  constructor(timed: Work, callers: number) {
    this.#work = timed;
    this.#callers = callers;
  }

  async call(seconds: number, count: number) {
    const [deadline, last] = [performance.now() + seconds * 1000, this.#turn + count];
    const times: number[] = [];
    const caller = async () => {
      while (this.#turn < last && performance.now() < deadline) {
        const turn = this.#turn++;
        await this.#work.prepare?.(turn);
        const start = performance.now();
        const reply = await this.#work.send(turn);
        times.push(performance.now() - start);
        await this.#work.check(reply, turn);
      }
    };
    await Promise.all(Array.from({ length: this.#callers }, caller));
    return times;
  }

  async round(seconds: number, count: number) {
    const usage = canReadUsage && this.#work.pid ? watchUsage(this.#work.pid) : undefined;
    const start = performance.now();
    this.#times = this.#times.concat(await this.call(seconds, count));
    this.#totals.wallMs += performance.now() - start;
    const { cpuMs = 0, peakMb = 0 } = usage?.() ?? {};
    this.#totals.cpuMs += cpuMs;
    this.#totals.peakMb = Math.max(this.#totals.peakMb, peakMb);
  }

  get figures(): Figures {
    const { wallMs, cpuMs, peakMb } = this.#totals;
    const { length } = this.#times;
    return {
      ...summarise(this.#times),
      perSecond: this.#work.prepare ? undefined : (length / wallMs) * 1000,
      ...(peakMb > 0 && { cpuMs: cpuMs / length, peakMb }),
    };
  }
}

export interface Sides<Side> {
  tenon: Side;
  floor?: Side;
  peer?: Side;
}

const ROUNDS = 3;
/** The floor is so quick that a little of the time gives it more calls than the others get. */
const FLOOR_SHARE = 0.25;

/** Times each side under the same load. They take turns, so that a slow moment of the machine falls on all. */
export async function measure(sides: Sides<Work>, load: Load = {}): Promise<Sides<Figures>> {
  const { callers = 1, count = Infinity, seconds = load.count ? 60 : 3 } = load;
  const { warmUpSeconds = load.count ? 0 : 1 } = load;
  const watches = Object.entries(sides)
    .filter(([, timed]) => timed)
    .map(([name, timed]) => ({
      name,
      share: name === 'floor' ? FLOOR_SHARE : 1,
      watch: new Stopwatch(timed, callers),
    }));
  for (const { watch, share } of watches) await watch.call(warmUpSeconds * share, count);
  const rounds = sides.peer ? ROUNDS : 1;
  for (let round = 0; round < rounds; round++) {
    for (const { watch, share } of watches)
      await watch.round((seconds * share) / rounds, Math.ceil(count / rounds));
  }
  return Object.fromEntries(watches.map(({ name, watch }) => [name, watch.figures])) as never;
}
