import { toPointer, valueAt } from '../../sdk/contracts/pointer.ts';

/** The value of a property, or of a JSON pointer if `field` begins with a slash. */
export function fieldOf(record: unknown, field: string): unknown {
  return valueAt(record, field.startsWith('/') ? field : toPointer([field]));
}

export function isRecord<Value = unknown>(value: unknown): value is Record<string, Value> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A string as it is, and an exact integer as its digits. */
export function exactText(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : undefined;
}
