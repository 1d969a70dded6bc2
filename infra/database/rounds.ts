import { setImmediate } from 'node:timers/promises';
import type { Prepared } from './database.ts';

interface Round<Item, Result> {
  items: Item[];
  result: Promise<Result>;
}

/**
 * Lets those who come with the same key in one turn of the event loop share a statement, so that a busy process
 * makes fewer. A round begins after all its callers came, so it shows none of them an older state.
 */
export function inRounds<Item, Result>(
  run: (prepared: Prepared, items: Item[]) => Promise<Result>,
): (prepared: Prepared, key: string, item: Item) => Promise<Result> {
  const byDatabase = new WeakMap<
    Prepared,
    { turned: Promise<void>; rounds: Map<string, Round<Item, Result>> }
  >();
  return (prepared, key, item) => {
    let filling = byDatabase.get(prepared);
    if (!filling) {
      const turned = setImmediate().then(() => void byDatabase.delete(prepared));
      byDatabase.set(prepared, (filling = { turned, rounds: new Map() }));
    }
    let round = filling.rounds.get(key);
    if (!round) {
      const items: Item[] = [];
      filling.rounds.set(key, (round = { items, result: filling.turned.then(() => run(prepared, items)) }));
    }
    round.items.push(item);
    return round.result;
  };
}

/** A read that callers with equal values share, as they do its rows. */
export function sharedRead<Row>(
  text: string,
): (prepared: Prepared, values: unknown[]) => Promise<readonly Readonly<Row>[]> {
  const read = inRounds((prepared, [values]: unknown[][]) => prepared<Row>(text, values!));
  return (prepared, values) => read(prepared, JSON.stringify(values), values);
}
