import type { Issue } from './error.ts';
import { stringifyJson } from './json.ts';
import { toPointer, valueAt } from './pointer.ts';

/** A value, short enough for a message. */
export function show(value: unknown): string {
  const text = value === undefined ? 'nothing' : stringifyJson(value);
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

function isBranch(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** The deepest places at which two JSON values differ, as pointers. */
export function* differences(expected: unknown, actual: unknown, path = ''): Generator<Issue> {
  if (isBranch(expected) && isBranch(actual) && Array.isArray(expected) === Array.isArray(actual)) {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
      const step = toPointer([key]);
      yield* differences(valueAt(expected, step), valueAt(actual, step), path + step);
    }
  } else if (expected !== actual) {
    yield { path, code: 'expected', message: `expected ${show(expected)}, got ${show(actual)}` };
  }
}
