import { LONG_NUMBER, reviveInteger, stringifyJson } from './json.ts';

type Large = number | bigint;

/** A large number of the schema, without its sign, and the double that stands for it. */
interface Mark {
  exact: Large;
  double: number;
}

const FIRST_LARGE = 2 ** 53;
/** A factor that moves a double by at least one step. */
const STEP = 1 + 2 ** -51;

/** Parses, and gives each number from 2^53 up or down another size. */
function parseResized(text: string, resize: (size: Large) => Large): unknown {
  return JSON.parse(text, (key: string, value: unknown, context?: { source?: string }) => {
    if (typeof value !== 'number' || Math.abs(value) < FIRST_LARGE) return value;
    const exact = reviveInteger(key, value, context) as Large;
    return value < 0 ? -resize(-exact) : resize(exact);
  });
}

/**
 * Validators know only doubles, and to them two ids beyond 2^53 may be the same. This gives each such number a double
 * nearby that equals, or falls short of or passes, each number of one schema exactly when the number itself does.
 */
export class NumberScale {
  /** The schema as a validator is to see it. */
  readonly schema: Record<string, unknown>;
  readonly #marks: Mark[] = [];

  constructor(schema: object) {
    const text = stringifyJson(schema);
    const sizes = new Set<Large>();
    if (LONG_NUMBER.test(text)) parseResized(text, (size) => sizes.add(size) && size);
    for (const exact of [...sizes].toSorted((left, right) => (left < right ? -1 : 1))) {
      const last = this.#marks.at(-1) ?? { exact: 0, double: FIRST_LARGE };
      if (exact > last.exact)
        this.#marks.push({ exact, double: Math.max(Number(exact), last.double * STEP ** 3) });
    }
    this.schema = this.parse(text) as Record<string, unknown>;
  }

  /** JSON text as a validator is to see it. */
  parse(text: string): unknown {
    if (this.#marks.length === 0 || !LONG_NUMBER.test(text)) return JSON.parse(text);
    return parseResized(text, (size) => this.#place(size));
  }

  /** A part of `schema`, as JSON text with its own digits. */
  quote(part: unknown): string {
    const exacts = new Map(this.#marks.map(({ exact, double }) => [double, exact]));
    return stringifyJson(parseResized(JSON.stringify(part), (size) => exacts.get(Number(size)) ?? size));
  }

  #place(size: Large): number {
    let [low, high] = [0, this.#marks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#marks[middle]!.exact < size) low = middle + 1;
      else high = middle;
    }
    const [below, above] = [this.#marks[low - 1], this.#marks[low]];
    if (above && above.exact <= size) return above.double;
    return Math.min(Math.max(Number(size), (below?.double ?? 0) * STEP), (above?.double ?? Infinity) / STEP);
  }
}
