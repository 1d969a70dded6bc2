import { canonicalJson } from './contracts/json.ts';

/** One value that differs. `before` is missing for what is added, and `after` for what is removed. */
export interface Difference {
  path: string;
  before?: unknown;
  after?: unknown;
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A list of tools or actions, by name, so that adding one does not show as a change to all after it. */
function byName(value: unknown): Fields | undefined {
  if (!Array.isArray(value) || !value.every(isFields)) return undefined;
  const entries = value.map((item) => [item.name ?? item.tool ?? item.resource, item] as const);
  const names = new Set(entries.map(([name]) => name).filter((name) => typeof name === 'string'));
  return names.size === value.length ? Object.fromEntries(entries as [string, Fields][]) : undefined;
}

export function differences(before: unknown, after: unknown, path = ''): Difference[] {
  if (
    before === undefined
      ? after === undefined
      : after !== undefined && canonicalJson(before) === canonicalJson(after)
  ) {
    return [];
  }
  const [left, right] =
    isFields(before) && isFields(after) ? [before, after] : [byName(before), byName(after)];
  if (!left || !right) return [{ path, before, after }];
  const [old, next] = [new Map(Object.entries(left)), new Map(Object.entries(right))];
  const found = [...new Set([...old.keys(), ...next.keys()])].flatMap((name) =>
    differences(old.get(name), next.get(name), path ? `${path}.${name}` : name),
  );
  // The same entries in another order.
  return found.length > 0 ? found : [{ path, before: [...old.keys()], after: [...next.keys()] }];
}
