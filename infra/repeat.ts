import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';

/** Runs a chore again and again, never twice at once. The returned function stops it and waits for it. */
export function repeat(log: Logger, intervalMs: number, chore: () => Promise<void>): () => Promise<void> {
  const stop = new AbortController();
  const loop = (async () => {
    while (await setTimeout(intervalMs, true, { signal: stop.signal }).catch(() => false)) {
      await chore().catch((error: unknown) =>
        log.warn({ error }, 'a background chore failed; will try again'),
      );
    }
  })();
  return () => {
    stop.abort();
    return loop;
  };
}
