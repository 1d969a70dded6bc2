import type { Awaitable } from './options.ts';

const READ_MS = 2000;

/** Reads state from the host's page. Gives `null` if the host's function throws or does not answer in time. */
export function readHost<Value>(read: () => Awaitable<Value>): Promise<Value | null> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, READ_MS, null);
    void Promise.resolve()
      .then(read)
      .then(resolve, () => resolve(null))
      .finally(() => clearTimeout(timer));
  });
}
