import { setImmediate } from 'node:timers/promises';

/** A run needs about ten turns of the event loop, and each may wait for a slice. */
const SLICE_MS = 1;

/** For a loop that computes: gives other requests a turn whenever it has run for a while. */
export async function* inSlices<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let sliceStart = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - sliceStart < SLICE_MS) continue;
    await setImmediate();
    sliceStart = performance.now();
  }
}
