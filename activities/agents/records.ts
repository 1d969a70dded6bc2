import type { Action } from '../../sdk/contracts/agent.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import type { Card } from '../../sdk/contracts/turn-context.ts';
import { fieldOf, isRecord } from './fields.ts';

const MAX_URL_LENGTH = 2000;

/** The records in a tool's output, or undefined if it does not hold any list or record of that kind. */
export function recordsOf(
  output: unknown,
  { records, cards, referenceField }: Action,
): unknown[] | undefined {
  if (records?.path !== undefined) {
    const found = valueAt(output, records.path);
    return Array.isArray(found) ? found : isRecord(found) ? [found] : undefined;
  }
  if (Array.isArray(output)) return output;
  if (!isRecord(output)) return undefined;

  const marks = [referenceField, cards?.title].filter((field) => field !== undefined);
  const isMatch = (value: unknown): boolean =>
    isRecord(value) && marks.every((field) => fieldOf(value, field) !== undefined);
  if (marks.length > 0 && isMatch(output)) return [output];
  const lists = Object.values(output).filter(Array.isArray);
  // An empty list says nothing of its kind: beside other lists it may be `errors` as well as `items`.
  const isEmpty = lists.length > 0 && lists.every((list) => list.length === 0);
  return lists.find((list) => list.some(isMatch)) ?? (isEmpty ? [] : undefined);
}

export function totalOf(output: unknown, { records }: Action): number | null {
  const total = records?.totalPath === undefined ? undefined : valueAt(output, records.totalPath);
  return typeof total === 'number' && Number.isSafeInteger(total) && total >= 0 ? total : null;
}

/** A scalar or a list of them, as a person would read it. */
export function displayText(value: unknown, maxLength: number): string | undefined {
  const text = [value]
    .flat()
    .filter((item) => ['string', 'number', 'bigint', 'boolean'].includes(typeof item))
    .join(', ')
    .trim();
  if (text.length <= maxLength) return text || undefined;
  return `${text.slice(0, maxLength - 1).toWellFormed()}…`;
}

function absoluteUrl(value: unknown, protocols: string[]): string | undefined {
  const url = typeof value === 'string' && value.length <= MAX_URL_LENGTH ? URL.parse(value) : null;
  return url && protocols.includes(url.protocol) && !url.username && !url.password ? url.href : undefined;
}

/** Browsers read `//host` and `/\host` as other sites, and skip tabs and newlines while they do. */
function pathFromRoot(value: unknown): string | undefined {
  const isPath =
    typeof value === 'string' && value.length <= MAX_URL_LENGTH && /^\/(?![/\\])\P{Cc}*$/u.test(value);
  return isPath ? value : undefined;
}

export function toCard(
  record: unknown,
  action: string,
  mapping: NonNullable<Action['cards']>,
): Card | undefined {
  const read = (field: string | undefined): unknown => field && fieldOf(record, field);
  const title = displayText(read(mapping.title), 200);
  if (!title) return undefined;
  return {
    action,
    title,
    subtitle: displayText(read(mapping.subtitle), 200),
    description: displayText(read(mapping.description), 500),
    image_url: absoluteUrl(read(mapping.imageUrl), ['https:']),
    url: absoluteUrl(read(mapping.url), ['https:', 'http:']) ?? pathFromRoot(read(mapping.url)),
    fields: (mapping.fields ?? []).flatMap(({ label, field }) => {
      const value = displayText(read(field), 200);
      return value ? [{ label, value }] : [];
    }),
  };
}
