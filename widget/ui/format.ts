import { parseJson, type Json } from '../../sdk/contracts/json.ts';

const sourceJson = JSON as typeof JSON & { rawJSON(text: string): unknown };

/** Indented JSON, in which a large integer keeps every digit. */
export function formatJson(value: unknown): string {
  const keepDigits = (_key: string, item: unknown): unknown =>
    typeof item === 'bigint' ? sourceJson.rawJSON(String(item)) : item;
  return JSON.stringify(value, keepDigits, 2) ?? 'null';
}

/** Reads JSON that a person typed. The error names the field. */
export function readJson<Value = Json>(text: string, field: string): Value {
  try {
    return parseJson<Value>(text);
  } catch (error) {
    throw new Error(`${field} is not valid JSON. ${(error as Error).message}`);
  }
}

export function formatNumber(value: number): string {
  return value.toLocaleString(
    'en',
    value < 100_000 ? { maximumFractionDigits: 1 } : { notation: 'compact', maximumSignificantDigits: 3 },
  );
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000)
    return `${formatNumber(milliseconds < 10 ? milliseconds : Math.round(milliseconds))} ms`;
  return `${formatNumber(milliseconds / 1000)} s`;
}

export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const units: [Intl.RelativeTimeFormatUnit, number][] = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
];

/** "3 hours ago" within a week, and a date beyond that. */
export function formatMoment(moment: Date, now: number = Date.now()): string {
  const distance = moment.getTime() - now;
  if (Math.abs(distance) > 7 * 86_400_000) return moment.toLocaleDateString('en', { dateStyle: 'medium' });
  const unit = units.find(([, length]) => Math.abs(distance) >= length);
  return unit
    ? new Intl.RelativeTimeFormat('en').format(Math.round(distance / unit[1]), unit[0])
    : 'just now';
}
