import type { Notifications } from './notifications.ts';

/**
 * Reads until there is an answer: at once, whenever the topic is notified, and every `intervalMs`,
 * for changes that only time makes. Rejects with the signal's reason.
 */
export async function watch<Value>(
  notifications: Notifications,
  topic: string,
  read: () => Promise<Value | undefined>,
  { signal, intervalMs = 1000 }: { signal?: AbortSignal; intervalMs?: number } = {},
): Promise<Value> {
  let woken = Promise.withResolvers<void>();
  const wake = (): void => woken.resolve();
  const unsubscribe = notifications.subscribe(topic, wake);
  const timer = setInterval(wake, intervalMs);
  signal?.addEventListener('abort', wake);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const value = await read();
      if (value !== undefined) return value;
      await woken.promise;
      woken = Promise.withResolvers();
    }
  } finally {
    unsubscribe();
    clearInterval(timer);
    signal?.removeEventListener('abort', wake);
  }
}
