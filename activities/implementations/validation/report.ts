import type { Issue } from '../../../sdk/contracts/error.ts';

/** `path` is within the artifact. */
export function fault(path: string, code: string, message: string): Issue {
  return { path: `artifact.${path}`, code, message };
}

/** A fault for each item whose key an earlier one has. */
export function* duplicates(items: { key: string; path: string }[]): Generator<Issue> {
  const seen = new Set<string>();
  for (const { key, path } of items) {
    if (seen.has(key)) yield fault(path, 'duplicate', `"${key}" is used twice`);
    seen.add(key);
  }
}
