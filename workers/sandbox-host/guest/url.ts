import type { Native, UrlPart } from '../natives.ts';

type Pair = [string, string];

/** The standard's two classes. Parsing and writing are the host's; only the state is kept here. */
export function createUrl(native: Native): object {
  const owners = new WeakMap<URLSearchParams, (query: string) => void>();
  const lists = new WeakMap<URLSearchParams, Pair[]>();
  const pairsOf = (params: URLSearchParams): Pair[] => lists.get(params)!;
  const text = (value: unknown): string => `${value}`.toWellFormed();
  const parseQuery = (query: unknown): Pair[] =>
    query === '' ? [] : JSON.parse(native('parseQuery', `${query}`));

  function update(params: URLSearchParams, pairs: Pair[]): void {
    lists.set(params, pairs);
    owners.get(params)?.(params.toString());
  }

  function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
    return (pair) => pair[0] === text(name) && (value === undefined || pair[1] === text(value));
  }

  function toPair(entry: Iterable<unknown>): Pair {
    const pair = Array.from(entry, text);
    if (pair.length !== 2) throw new TypeError('Each query pair must be a [name, value] tuple');
    return pair as Pair;
  }

  class URLSearchParams {
    constructor(init: unknown = '') {
      if (typeof init !== 'object' || init === null) lists.set(this, parseQuery(init ?? ''));
      else {
        const entries = Symbol.iterator in init ? (init as Iterable<Pair>) : Object.entries(init);
        lists.set(this, Array.from(entries, toPair));
      }
    }
    get size(): number {
      return pairsOf(this).length;
    }
    append(name: unknown, value: unknown): void {
      pairsOf(this).push([text(name), text(value)]);
      update(this, pairsOf(this));
    }
    delete(name: unknown, value?: unknown): void {
      const matches = matching(name, value);
      const kept = pairsOf(this).filter((pair) => !matches(pair));
      update(this, kept);
    }
    get(name: unknown): string | null {
      return pairsOf(this).find(matching(name))?.[1] ?? null;
    }
    getAll(name: unknown): string[] {
      return Array.from(pairsOf(this).filter(matching(name)), ([, value]) => value);
    }
    has(name: unknown, value?: unknown): boolean {
      return pairsOf(this).some(matching(name, value));
    }
    set(name: unknown, value: unknown): void {
      const first = pairsOf(this).find(matching(name));
      if (!first) return this.append(name, value);
      first[1] = text(value);
      const kept = pairsOf(this).filter((pair) => pair === first || pair[0] !== first[0]);
      update(this, kept);
    }
    sort(): void {
      const sorted = pairsOf(this).toSorted(([left], [right]) => Number(left > right) - Number(left < right));
      update(this, sorted);
    }
    forEach(visit: (value: string, name: string, params: this) => void, self?: unknown): void {
      for (const [name, value] of this) visit.call(self, value, name, this);
    }
    *entries(): Generator<Pair> {
      for (let index = 0; index < this.size; index++) yield [...pairsOf(this)[index]!];
    }
    keys(): Iterator<string> {
      return this.entries().map(([name]) => name);
    }
    values(): Iterator<string> {
      return this.entries().map(([, value]) => value);
    }
    [Symbol.iterator](): Generator<Pair> {
      return this.entries();
    }
    toString(): string {
      return native('writeQuery', `${JSON.stringify(pairsOf(this))}`);
    }
    /** Not in the standard, whose `{}` would silently empty a request's `query` or form `body`. */
    toJSON(): object {
      const valueOf = (name: string): unknown =>
        this.getAll(name).length > 1 ? this.getAll(name) : this.get(name);
      return Object.fromEntries(pairsOf(this).map(([name]) => [name, valueOf(name)]));
    }
  }

  class URL {
    declare href: string;
    #parts: Record<UrlPart, string>;
    #params: URLSearchParams | undefined;

    constructor(url: unknown, base?: unknown) {
      this.#parts = native('url', `${url}`, base === undefined ? undefined : `${base}`);
    }
    static parse(url: unknown, base?: unknown): URL | null {
      try {
        return new URL(url, base);
      } catch {
        return null;
      }
    }
    static canParse(url: unknown, base?: unknown): boolean {
      return URL.parse(url, base) !== null;
    }
    get searchParams(): URLSearchParams {
      if (this.#params) return this.#params;
      this.#params = new URLSearchParams(this.#parts.search);
      owners.set(this.#params, (query) => this.#change('search', query));
      return this.#params;
    }
    toString(): string {
      return this.href;
    }
    toJSON(): string {
      return this.href;
    }
    #change(part: string, value: unknown): void {
      this.#parts = native('url', `${this.#parts.href}`, undefined, `${part}`, `${value}`);
    }
    static {
      for (const part of Object.keys(native('url', 'about:blank')) as UrlPart[]) {
        Object.defineProperty(this.prototype, part, {
          enumerable: true,
          get(this: URL) {
            return this.#parts[part];
          },
          set(this: URL, value: unknown) {
            this.#change(part, value);
            if (this.#params) lists.set(this.#params, parseQuery(this.#parts.search));
          },
        });
      }
    }
  }

  return { URL, URLSearchParams };
}
