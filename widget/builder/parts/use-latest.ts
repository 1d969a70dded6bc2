import { useRef, useState } from 'preact/hooks';

/** A record that can be read again. Unlike a query it stays through a failed read, and so does what was typed under it. */
export function useLatest<Value>(initial: Value, read: () => Promise<Value>): [Value, () => Promise<Value>] {
  const [value, setValue] = useState(initial);
  const rounds = useRef({ started: 0, shown: 0 }).current;
  async function refresh(): Promise<Value> {
    const round = ++rounds.started;
    const next = await read();
    if (round > rounds.shown) {
      rounds.shown = round;
      setValue(next);
    }
    return next;
  }
  return [value, refresh];
}
