import { looksLikeCredential } from '../../infra/credential-patterns.ts';
import type { JsonType } from '../../sdk/contracts/json-schema.ts';
import { stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { isTrue, listOf, numberOf, textOf, type Node } from './nodes.ts';

export interface Bounds {
  minimum?: number | bigint;
  maximum?: number | bigint;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
}

/** What a schema says of a value itself, leaving aside what is inside it. */
export interface Facets {
  /** Without null. Empty for any type. */
  types: JsonType[];
  nullable: boolean;
  values?: Json[];
  bounds: Bounds;
}

const TYPES = new Set(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);

function typeOfValue(value: unknown): JsonType {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  if (typeof value === 'bigint' || Number.isInteger(value)) return 'integer';
  return typeof value as JsonType;
}

function allows(types: JsonType[], type: JsonType): boolean {
  return types.length === 0 || types.includes(type) || (type === 'integer' && types.includes('number'));
}

/** The value as one of the types, if it is one or is merely spelled as another, like `"10"` for an integer. */
export function asType(value: unknown, types: JsonType[]): Json | undefined {
  if (value === undefined || value === null) return undefined;
  if (allows(types, typeOfValue(value))) return value as Json;
  if (typeof value === 'object') return undefined;
  if (types.includes('string')) return String(value);
  if (types.includes('boolean') && (value === 'true' || value === 'false')) return value === 'true';
  const number = numberOf(value);
  return number !== undefined && allows(types, typeOfValue(number)) ? number : undefined;
}

function declaredTypes(parts: Node[]): JsonType[] | undefined {
  const typed = parts.filter(({ type }) => type !== undefined);
  // Nearly every schema is this simple, and a large file has tens of thousands.
  if (typed.length === 1 && TYPES.has(typed[0]!.type as string)) return [typed[0]!.type as JsonType];
  const lists = typed
    .map(({ type }) => [type].flat().map((name) => (name === null ? 'null' : textOf(name).toLowerCase())))
    .map((names) => names.filter((name) => TYPES.has(name)) as JsonType[])
    .filter((types) => types.length > 0);
  const common = [...new Set(lists.flat())].filter((type) => lists.every((list) => allows(list, type)));
  return common.length > 0 ? common : lists[0];
}

function impliedTypes(parts: Node[], values: unknown[] = []): JsonType[] {
  if (values.length > 0) return [...new Set(values.map(typeOfValue))];
  if (parts.some((part) => part.properties || part.additionalProperties)) return ['object'];
  return parts.some((part) => part.items || part.prefixItems) ? ['array'] : [];
}

function allowedValues(parts: Node[]): unknown[] | undefined {
  const lists = parts.map((part) => ('const' in part ? [part.const] : listOf(part.enum)));
  const [first, ...others] = lists.filter((list) => list.length > 0);
  if (!first) return parts.find((part) => part.discriminates)?.discriminates as unknown[] | undefined;
  const otherTexts = others.map((list) => new Set(list.map(stringifyJson)));
  const common = first.filter((value) => otherTexts.every((texts) => texts.has(stringifyJson(value))));
  return common.length > 0 ? common : first;
}

/** An exclusive bound, in either version's spelling, is exact for integers and one point too wide for numbers. */
function numericBound(
  part: Node,
  side: 'minimum' | 'maximum',
  isInteger: boolean,
): number | bigint | undefined {
  const exclusive = side === 'minimum' ? part.exclusiveMinimum : part.exclusiveMaximum;
  const excluded = numberOf(isTrue(exclusive) ? part[side] : exclusive);
  if (typeof excluded !== 'number' || !isInteger) return excluded ?? numberOf(part[side]);
  return side === 'minimum' ? Math.floor(excluded) + 1 : Math.ceil(excluded) - 1;
}

const COUNTS = [
  ['minLength', 'string'],
  ['maxLength', 'string'],
  ['minItems', 'array'],
  ['maxItems', 'array'],
] as const;

function boundsOf(parts: Node[], types: JsonType[]): Bounds {
  const bounds: Record<string, number | bigint> = {};
  function tighten(name: keyof Bounds, value: number | bigint | undefined): void {
    if (value === undefined) return;
    const known = bounds[name];
    if (known === undefined || (name.startsWith('min') ? value > known : value < known)) bounds[name] = value;
  }
  for (const part of parts) {
    if (types.includes('integer') || types.includes('number')) {
      tighten('minimum', numericBound(part, 'minimum', !types.includes('number')));
      tighten('maximum', numericBound(part, 'maximum', !types.includes('number')));
    }
    for (const [name, type] of COUNTS) {
      const count = numberOf(part[name]);
      if (types.includes(type) && Number.isSafeInteger(count) && count! > 0) tighten(name, count);
    }
  }
  return bounds;
}

export function facetsOf(parts: Node[], markedNullable: boolean): Facets {
  const listed = allowedValues(parts);
  const withNull = declaredTypes(parts) ?? impliedTypes(parts, listed);
  const types = withNull.filter((type) => type !== 'null');
  if (types.length === 0 && withNull.length > 0) return { types: ['null'], nullable: false, bounds: {} };
  const values = [...new Set(listed?.map((value) => asType(value, types)))].filter(
    (value) => value !== undefined,
  );
  const isUsable = values.length > 0 && !looksLikeCredential(stringifyJson(values));
  return {
    types,
    nullable: markedNullable || withNull.includes('null'),
    values: isUsable ? values : undefined,
    bounds: isUsable ? {} : boundsOf(parts, types),
  };
}

/** A value from the file, such as an example, if it is a scalar that fits and is no credential. */
export function fittingScalar({ types, values, bounds }: Facets, given: unknown): Json | undefined {
  const value = asType(given, types);
  if (value === undefined || typeof value === 'object') return undefined;
  if (values) return values.includes(value) ? value : undefined;
  if (typeof value === 'boolean') return value;
  const [size, least = -Infinity, most = Infinity] =
    typeof value === 'string'
      ? [Array.from(value).length, bounds.minLength, Math.min(bounds.maxLength ?? Infinity, 1000)]
      : [value, bounds.minimum, bounds.maximum];
  return size >= least && size <= most && !looksLikeCredential(String(value)) ? value : undefined;
}
