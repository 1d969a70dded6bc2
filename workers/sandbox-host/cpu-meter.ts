import type { Cell } from './cell.ts';

const TICK_MS = 5;

/** A step this short was not kept waiting for a core, so it is charged its wall time, with no system call. */
const SHORT_STEP_MS = 1;

/** Some built-ins allocate outside an isolate's heap, where its own limit does not see them. */
const MEMORY_OVERSHOOT = 4;
const MEBIBYTE = 1024 * 1024;

type Excess = 'cpu-limit' | 'memory-limit';

/** The meters that have a step under way. */
const running = new Set<CpuMeter>();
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
 * What isolated-vm's published builds call `cpuTime` is the wall time for which an isolate was busy, and on
 * a loaded machine that would stop innocent code. So the CPU time that the process has really used is shared
 * among the steps under way, by how long each was busy, as the kernel shares the cores among their threads.
 */
function account(grownBytes = 0): void {
  const totalMs = isolateThreadsMs();
  const spentMs = Math.max(0, totalMs - accountedMs);
  accountedMs = totalMs;
  const steps = Array.from(running, (meter) => ({ meter, busyMs: meter.takeBusyMs() }));
  const allBusyMs = steps.reduce((sum, { busyMs }) => sum + busyMs, 0);
  if (allBusyMs === 0) return;
  for (const { meter, busyMs } of steps) {
    const share = busyMs / allBusyMs;
    meter.charge(Math.min(busyMs, spentMs * share), grownBytes * share);
  }
}

function tick(): void {
  if (running.size === 0) {
    clearInterval(ticker);
    ticker = undefined;
    return;
  }
  const resident = process.memoryUsage.rss();
  account(residentBytes && resident - residentBytes);
  residentBytes = resident;
  for (const meter of running) meter.enforce();
}

/** Sums the CPU time of one run's steps, and cuts short the step that passes a limit. */
export class CpuMeter {
  readonly #cell: Cell;
  readonly #onExcess: (excess: Excess) => void;
  readonly #nativeMsBefore: number;
  #isolateMs = 0;
  #budgetMs = 0;
  /** How far the process has grown during this step, shared out like CPU time. */
  #grownBytes = 0;
  #busyReadingMs = 0;

  constructor(cell: Cell, onExcess: (excess: Excess) => void) {
    this.#cell = cell;
    this.#onExcess = onExcess;
    this.#nativeMsBefore = cell.nativeMs;
  }

  get usedMs(): number {
    return this.#isolateMs + this.#cell.nativeMs - this.#nativeMsBefore;
  }

  async measure<Result>(budgetMs: number, step: () => Promise<Result>): Promise<Result> {
    if (!ticker) {
      ticker = setInterval(tick, TICK_MS);
      [accountedMs, residentBytes] = [isolateThreadsMs(), 0];
    }
    [this.#budgetMs, this.#grownBytes, this.#busyReadingMs] = [budgetMs, 0, this.#readBusyMs()];
    running.add(this);
    try {
      return await step();
    } finally {
      this.#settle();
    }
  }

  /** How long the isolate has been busy since this was last asked. */
  takeBusyMs(): number {
    const before = this.#busyReadingMs;
    this.#busyReadingMs = this.#readBusyMs();
    return this.#busyReadingMs - before;
  }

  charge(cpuMs: number, grownBytes: number): void {
    this.#isolateMs += cpuMs;
    this.#grownBytes += grownBytes;
  }

  enforce(): void {
    const overMemory = this.#grownBytes > Math.max(64, this.#cell.memoryMb) * MEMORY_OVERSHOOT * MEBIBYTE;
    if (!overMemory && this.usedMs <= this.#budgetMs) return;
    running.delete(this);
    this.#onExcess(overMemory ? 'memory-limit' : 'cpu-limit');
  }

  #settle(): void {
    const busyMs = this.#readBusyMs() - this.#busyReadingMs;
    if (busyMs > SHORT_STEP_MS) account();
    else {
      this.#isolateMs += busyMs;
      accountedMs += busyMs;
    }
    running.delete(this);
  }

  #readBusyMs(): number {
    try {
      return Number(this.#cell.isolate.cpuTime) / 1e6;
    } catch {
      // The isolate has been disposed of, which its own thread does at its memory limit.
      return this.#busyReadingMs;
    }
  }
}
