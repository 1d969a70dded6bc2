const RUNAWAY_BYTES = 512 * 1024 * 1024;
const WATCH_MS = 50;

/** An ordinary exit would wait for isolates that are still running. */
export function die(): void {
  process.kill(process.pid, 'SIGKILL');
}

/** A stuck isolate may go on allocating while the host's other runs finish. Those can run again elsewhere. */
export function guardAgainstRunaway(): void {
  const most = process.memoryUsage.rss() + RUNAWAY_BYTES;
  setInterval(() => process.memoryUsage.rss() > most && die(), WATCH_MS);
}
