type Callback = (...args: unknown[]) => void;

interface Timers {
  globals: object;
  nextDue(): number | undefined;
  /** Runs one timer at most, so that microtasks run between timers. */
  runDue(): void;
}

export function createTimers(onChange: () => void): Timers {
  const { now } = Date;
  /** In the order in which they fall due. */
  let timers: { id: number; dueAt: number; run(): void }[] = [];
  let lastId = 0;

  function schedule(id: number, delay: unknown, run: () => void): number {
    const dueAt = now() + Math.max(0, Number(delay) || 0);
    timers.splice(timers.findLastIndex((timer) => timer.dueAt <= dueAt) + 1, 0, { id, dueAt, run });
    onChange();
    return id;
  }

  function clear(id: unknown): void {
    timers = timers.filter((timer) => timer.id !== id);
    onChange();
  }

  return {
    globals: {
      setTimeout: (callback: Callback, delay: unknown, ...args: unknown[]) =>
        schedule(++lastId, delay, () => callback(...args)),
      setInterval(callback: Callback, delay: unknown, ...args: unknown[]) {
        const id = ++lastId;
        return schedule(id, delay, function repeat() {
          schedule(id, delay, repeat);
          callback(...args);
        });
      },
      clearTimeout: clear,
      clearInterval: clear,
      queueMicrotask: (callback: () => void) => void Promise.resolve().then(() => callback()),
    },
    nextDue: () => (timers.length > 0 ? +timers[0]!.dueAt : undefined),
    runDue() {
      if (timers.length > 0 && timers[0]!.dueAt <= now()) timers.shift()!.run();
    },
  };
}
