import type { Issue } from '../../../sdk/contracts/error.ts';
import type { JsonSchema, JsonType } from '../../../sdk/contracts/json-schema.ts';
import { parseJson, type Json } from '../../../sdk/contracts/json.ts';
import { formatCount } from '../../ui/format.ts';

export type FieldKind = 'choice' | 'variants' | 'object' | 'list' | 'text' | 'number' | 'json';

/** Apart from null, which a form shows as an empty field. */
function valueTypes({ type = [] }: JsonSchema): JsonType[] {
  return [type].flat().filter((name) => name !== 'null');
}

export function allowsNull({ type = [], anyOf = [] }: JsonSchema): boolean {
  return [type].flat().includes('null') || anyOf.some(allowsNull);
}

export function choicesOf(schema: JsonSchema): Json[] | undefined {
  if (schema.const !== undefined) return [schema.const];
  return schema.enum ?? (valueTypes(schema).join() === 'boolean' ? [true, false] : undefined);
}

export function variantsOf({ anyOf = [] }: JsonSchema): JsonSchema[] {
  return anyOf.filter(({ type }) => type !== 'null');
}

export function kindOf(schema: JsonSchema): FieldKind {
  if (choicesOf(schema)) return 'choice';
  if (!schema.properties && variantsOf(schema).length > 0) return 'variants';
  const types = valueTypes(schema).join();
  if (
    types === 'object' &&
    (Object.keys(schema.properties ?? {}).length > 0 || schema.additionalProperties === false)
  )
    return 'object';
  const kinds: Record<string, FieldKind> = {
    array: 'list',
    string: 'text',
    number: 'number',
    integer: 'number',
  };
  return kinds[types] ?? 'json';
}

/** `pageSize` and `page_size` both read "Page size". */
export function toLabel(name: string): string {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[_-]+/g, ' ')
    .trim()
    .toLowerCase();
  const label = words.replace(
    /\b(id|url|api)(s?)\b/g,
    (_all, short: string, plural: string) => short.toUpperCase() + plural,
  );
  return label.charAt(0).toUpperCase() + label.slice(1) || name;
}

/** What does not read as a number stays text, which the check then points out. */
export function readNumber(typed: string): Json | undefined {
  const text = typed.trim();
  if (text === '') return undefined;
  if (/^[+-]?\d+$/.test(text)) return parseJson(BigInt(text).toString());
  return /^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text)) ? Number(text) : typed;
}

export function readJsonOrText(typed: string): Json | undefined {
  if (typed.trim() === '') return undefined;
  try {
    return parseJson(typed);
  } catch {
    return typed;
  }
}

const typeNames: Record<JsonType, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  object: 'a JSON object, such as {"name": "value"}',
  array: 'a list',
  null: 'null',
};

/** A validator's message, for someone who has never seen a schema. */
export function explainIssue({ code, message }: Issue, schema: JsonSchema): string {
  const messages: Record<string, string> = {
    required: 'Fill this in.',
    user_input_required: `Fill this in. ${message}`,
    type: `Enter ${valueTypes(schema)
      .map((name) => typeNames[name])
      .join(' or ')}.`,
    enum: 'Choose one of the options.',
    anyOf: 'This is incomplete, or is not of a kind that is allowed.',
    minimum: `Enter ${schema.minimum} or more.`,
    maximum: `Enter ${schema.maximum} or less.`,
    minLength: `Enter at least ${formatCount(schema.minLength ?? 0, 'character')}.`,
    maxLength: `Enter at most ${formatCount(schema.maxLength ?? 0, 'character')}.`,
    minItems: `Add at least ${formatCount(schema.minItems ?? 0, 'item')}.`,
    maxItems: `Keep at most ${formatCount(schema.maxItems ?? 0, 'item')}.`,
  };
  return messages[code] ?? message;
}
