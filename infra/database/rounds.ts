import type { Prepared } from './database.ts';

/** After this long a round stops waiting for the one before it, whose connection may have hung. */
const PATIENCE_MS = 50;

interface Round<Item, Result> {
  items: Item[];
  result: PromiseWithResolvers<Result>;
  timer?: NodeJS.Timeout;
}

/**
 * Lets callers share a statement. One who is alone runs it at once. Those who come with the same key meanwhile
 * share the next round. A round begins after all its callers came, so it shows none of them an older state.
 */
export function inRounds<Item, Result>(
  run: (prepared: Prepared, items: Item[]) => Promise<Result>,
): (prepared: Prepared, key: string, item: Item) => Promise<Result> {
  /** The round that is filling, for each key that has one under way. */
  type Filling = Map<string, Round<Item, Result>>;
  const byDatabase = new WeakMap<Prepared, Filling>();
  const emptyRound = (): Round<Item, Result> => ({ items: [], result: Promise.withResolvers() });

  function begin(prepared: Prepared, filling: Filling, key: string, round: Round<Item, Result>): void {
    clearTimeout(round.timer);
    const next = emptyRound();
    filling.set(key, next);
    function advance(): void {
      if (filling.get(key) !== next) return;
      if (next.items.length > 0) begin(prepared, filling, key, next);
      else filling.delete(key);
    }
    void run(prepared, round.items).then(round.result.resolve, round.result.reject).then(advance);
  }

  return (prepared, key, item) => {
    let filling = byDatabase.get(prepared);
    if (!filling) byDatabase.set(prepared, (filling = new Map()));
    const waiting = filling.get(key);
    const round = waiting ?? emptyRound();
    round.items.push(item);
    if (waiting) round.timer ??= setTimeout(begin, PATIENCE_MS, prepared, filling, key, round);
    else begin(prepared, filling, key, round);
    return round.result.promise;
  };
}

/** A read that callers with equal values share, as they do its rows. */
export function sharedRead<Row>(
  text: string,
): (prepared: Prepared, values: unknown[]) => Promise<readonly Readonly<Row>[]> {
  const read = inRounds((prepared, [values]: unknown[][]) => prepared<Row>(text, values!));
  return (prepared, values) => read(prepared, JSON.stringify(values), values);
}
