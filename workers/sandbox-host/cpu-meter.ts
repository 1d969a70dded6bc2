import type { Cell } from './cell.ts';

const TICK_MS = 5;
const DOUBTFUL_MS = 1;

/** An estimate must pass the limit by this much to stop a step. One that ends is held to it exactly. */
const MARGIN_MS = 15;

/** Some built-ins allocate outside an isolate's heap, where its own limit does not see them. */
const MEMORY_OVERSHOOT = 4;
const MEBIBYTE = 1024 * 1024;

interface Slice {
  meter: CpuMeter;
  budgetMs: number;
  /** When it began, or was last charged. */
  since: number;
  estimateMs: number;
  /** How far the process has grown while it ran, shared out like CPU time. */
  growthBytes: number;
}

const slices = new Set<Slice>();
let ticker: NodeJS.Timeout | undefined;
let accountedMs = 0;
let residentBytes = 0;

/** CPU time of all threads but the host's own. */
function isolateThreadsMs(): number {
  const all = process.cpuUsage();
  const own = process.threadCpuUsage();
  return (all.user + all.system - own.user - own.system) / 1000;
}

/**
 * isolated-vm gives exact CPU time only for work that has ended. For work under way it gives wall time,
 * which on a busy machine would stop innocent code. So what the process has really used, and ended steps
 * do not account for, is shared among the steps under way, as the kernel shares the CPU among them.
 */
function tick(): void {
  if (slices.size === 0) {
    clearInterval(ticker);
    ticker = undefined;
    return;
  }
  const [now, totalMs, resident] = [performance.now(), isolateThreadsMs(), process.memoryUsage.rss()];
  const shareMs = Math.max(0, totalMs - accountedMs) / slices.size;
  const shareBytes = residentBytes ? (resident - residentBytes) / slices.size : 0;
  [accountedMs, residentBytes] = [totalMs, resident];
  for (const slice of slices) {
    if (now - slice.since >= TICK_MS / 2) slice.growthBytes += shareBytes;
    slice.estimateMs += Math.min(shareMs, now - slice.since);
    slice.since = now;
    slice.meter.enforce(slice);
  }
}

/** Sums the CPU time of one run's steps, and cuts short the step that passes a limit. */
export class CpuMeter {
  usedMs = 0;
  readonly #cell: Cell;
  readonly #onExcess: (limit: 'cpu-limit' | 'memory-limit') => void;
  #start: { isolateMs: number; nativeMs: number } | undefined;
  #isolateMs = 0;

  constructor(cell: Cell, onExcess: (limit: 'cpu-limit' | 'memory-limit') => void) {
    this.#cell = cell;
    this.#onExcess = onExcess;
  }

  async measure<Result>(budgetMs: number, work: () => Promise<Result>): Promise<Result> {
    this.#start ??= { isolateMs: this.#readIsolateMs(), nativeMs: this.#cell.nativeMs };
    if (!ticker) {
      ticker = setInterval(tick, TICK_MS);
      [accountedMs, residentBytes] = [isolateThreadsMs(), 0];
    }
    const slice = { meter: this, budgetMs, since: performance.now(), estimateMs: 0, growthBytes: 0 };
    slices.add(slice);
    try {
      return await work();
    } finally {
      if (slices.delete(slice)) this.#settle(slice);
    }
  }

  enforce(slice: Slice): void {
    if (this.#cell.isolate.isDisposed) return;
    // The isolate's own clock is never behind, and it stands still for a step that is queued or over.
    slice.estimateMs = Math.min(slice.estimateMs, this.#stepMs());
    this.#total(slice.estimateMs);
    const overCpu = this.usedMs > slice.budgetMs + MARGIN_MS;
    const overMemory = slice.growthBytes > Math.max(64, this.#cell.memoryMb) * MEMORY_OVERSHOOT * MEBIBYTE;
    if (!overCpu && !overMemory) return;
    slices.delete(slice);
    this.#onExcess(overMemory ? 'memory-limit' : 'cpu-limit');
  }

  /** Replaces the estimate for a step that has ended with the exact figure. */
  #settle(slice: Slice): void {
    const { isolate } = this.#cell;
    if (isolate.isDisposed) return this.#total(slice.estimateMs);
    // The isolate's thread may not have stopped its clock yet. Any synchronous call waits until it has.
    if (this.#stepMs() > DOUBTFUL_MS) isolate.getHeapStatisticsSync();
    const exactMs = this.#stepMs();
    accountedMs += Math.max(0, exactMs - slice.estimateMs);
    this.#isolateMs += exactMs;
    this.#total(0);
  }

  #stepMs(): number {
    return this.#readIsolateMs() - this.#start!.isolateMs - this.#isolateMs;
  }

  #total(underWayMs: number): void {
    this.usedMs = this.#isolateMs + underWayMs + this.#cell.nativeMs - this.#start!.nativeMs;
  }

  #readIsolateMs(): number {
    return Number(this.#cell.isolate.cpuTime) / 1e6;
  }
}
