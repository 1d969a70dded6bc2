import { TenonError } from './error.ts';
import { limits } from './limits.ts';

/** A JSON value. An integer beyond 2^53 is a `bigint` here and a plain number on the wire. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

// Source text access is in every supported runtime, but not yet in TypeScript's library.
const sourceJson = JSON as JSON & { rawJSON(text: string): unknown };

// With its digits written out and first, the pattern is searched for several times faster.
export const LONG_NUMBER = new RegExp(`${'\\d'.repeat(16)}(?<=(?:^|[\\s:,[-])\\d{16})`);

export function reviveInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  const isRounded = typeof value === 'number' && !Number.isSafeInteger(value);
  return isRounded && /^-?\d+$/.test(context?.source ?? '') ? BigInt(context!.source!) : value;
}

/** Parses without losing digits. Throws `SyntaxError`. For text from outside, use `parseUntrustedJson`. */
export function parseJson<Value = Json>(text: string): Value {
  // A reviver makes parsing several times slower, so only text that may need one pays for it.
  return JSON.parse(text, LONG_NUMBER.test(text) ? reviveInteger : undefined);
}

/** Like `JSON.stringify`, and writes a `bigint` as a number. The text is safe for a Postgres `text` column. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? 'null';
  } catch {
    // Only a bigint or a cycle gets here, and a cycle throws again.
    return JSON.stringify(value, (_key, item: unknown) =>
      typeof item === 'bigint' ? sourceJson.rawJSON(String(item)) : item,
    );
  }
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return stringifyJson(sortKeys(value));
}

function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).toSorted(([left], [right]) => (left < right ? -1 : 1));
  return Object.fromEntries(entries.map(([key, item]) => [key, sortKeys(item)]));
}

const [QUOTE, COMMA, BACKSLASH] = [34, 44, 92];
const [OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [91, 93, 123, 125];

/** Whether a value has all that `wanted` has, at any depth. It may have more. */
export function containsJson(actual: unknown, wanted: unknown): boolean {
  if (typeof wanted !== 'object' || wanted === null) return actual === wanted;
  if (typeof actual !== 'object' || actual === null) return false;
  return Object.entries(wanted).every(([key, item]) =>
    containsJson((actual as Record<string, unknown>)[key], item),
  );
}

/** The limit on its shape that JSON text is over, in words. Reads the text once and builds nothing. */
function excessOf(text: string, mostValues: number): string | undefined {
  let depth = 0;
  let values = 1;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = closingQuote(text, index);
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth > limits.jsonDepth) return `nest at most ${limits.jsonDepth} levels deep`;
      values++;
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--;
    else if (code === COMMA) values++;
    if (values > mostValues) return `hold at most ${mostValues} values`;
  }
  return undefined;
}

export function nestsTooDeep(text: string): boolean {
  return excessOf(text, Infinity) !== undefined;
}

function closingQuote(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}

/** Parses text from outside. Throws `INVALID_JSON`, or `LIMIT_EXCEEDED` for deep nesting or too many values. */
export function parseUntrustedJson(text: string, mostValues: number = Infinity): Json {
  const excess = excessOf(text, mostValues);
  if (excess) throw new TenonError('LIMIT_EXCEEDED', `JSON may ${excess}.`);
  try {
    return parseJson(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    const place = /\(line \d+ column \d+\)/.exec((error as Error).message)?.[0];
    throw new TenonError('INVALID_JSON', `The text is not valid JSON${place ? ` ${place}` : ''}.`);
  }
}

/** A value that is already serialised, so that a large one is not parsed only to be written again. */
export class JsonText<Value = Json> {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  parse(): Value {
    return parseJson<Value>(this.text);
  }
}

/** Parses for a library that will write the value with plain `JSON.stringify`, which then keeps every digit. */
export function withExactNumbers<Value>(text: string): Value {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return JSON.parse(text, (key: string, value: unknown, context?: { source?: string }) => {
    const exact = reviveInteger(key, value, context);
    return typeof exact === 'bigint' ? sourceJson.rawJSON(String(exact)) : exact;
  });
}
