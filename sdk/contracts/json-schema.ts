import { z } from 'zod';
import type { Issue } from './error.ts';
import type { Json } from './json.ts';

const typeName = z.enum(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
export type JsonType = z.infer<typeof typeName>;

/** The JSON Schema that artifacts may use. `{}` accepts any JSON. `format` and `default` only describe. */
export interface JsonSchema {
  type?: JsonType | JsonType[];
  anyOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema;
  enum?: Json[];
  const?: Json;
  default?: Json;
  title?: string;
  description?: string;
  format?: string;
  minimum?: number | bigint;
  maximum?: number | bigint;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
}

/** A schema in a typed value. `schemaIssues` checks what is inside it. */
export const jsonSchema = z.record(z.string(), z.unknown()) as unknown as z.ZodType<JsonSchema, object>;

const bound = z.union([z.number(), z.bigint()]);
const count = z.int().min(0);
const nested = z.custom<JsonSchema>((value) => value !== undefined);
const isObject = (value: unknown): boolean => typeof value === 'object' && !!value && !Array.isArray(value);

const schemaNode = z
  .strictObject({
    type: z.union([typeName, z.array(typeName).min(1)], `Use one or more of: ${typeName.options.join(', ')}`),
    anyOf: z.array(nested).min(1),
    properties: z.custom<Record<string, JsonSchema>>(isObject, 'Expected an object'),
    required: z.array(z.string()),
    additionalProperties: nested,
    items: nested,
    enum: z.array(z.unknown()).min(1),
    const: z.unknown(),
    default: z.unknown(),
    title: z.string(),
    description: z.string(),
    format: z.string(),
    minimum: bound,
    maximum: bound,
    minLength: count,
    maxLength: count,
    minItems: count,
    maxItems: count,
  })
  .partial();

export const schemaKeywords = Object.keys(schemaNode.shape);

/** Keywords that a schema with no `type` may have. */
const TYPELESS = new Set(['anyOf', 'title', 'description', 'default']);

export function typesOf(schema: JsonSchema): JsonType[] {
  return schema.type === undefined ? [] : [schema.type].flat();
}

/** Everything in a schema that is outside the subset. */
export function schemaIssues(value: unknown, path: PropertyKey[], found: Issue[] = []): Issue[] {
  const report = (keys: PropertyKey[], code: string, message: string): void =>
    void found.push({ path: z.core.toDotPath([...path, ...keys]), code, message });

  const parsed = schemaNode.safeParse(value);
  if (!parsed.success) {
    for (const issue of parsed.error.issues) {
      if (issue.code !== 'unrecognized_keys') report(issue.path, issue.code, issue.message);
      else for (const name of issue.keys) report([name], 'unsupported_keyword', `"${name}" is not supported`);
    }
    return found;
  }

  const schema = value as JsonSchema;
  if (!schema.type && Object.keys(schema).some((keyword) => !TYPELESS.has(keyword))) {
    report(['type'], 'required', 'This schema needs a type');
  }
  if (typesOf(schema).includes('array') && !schema.items) {
    report(['items'], 'required', 'An array needs "items"; use {} for any JSON');
  }
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    schemaIssues(property, [...path, 'properties', name], found);
  }
  schema.anyOf?.forEach((option, index) => schemaIssues(option, [...path, 'anyOf', index], found));
  if (schema.items !== undefined) schemaIssues(schema.items, [...path, 'items'], found);
  if (schema.additionalProperties !== undefined && typeof schema.additionalProperties !== 'boolean') {
    schemaIssues(schema.additionalProperties, [...path, 'additionalProperties'], found);
  }
  return found;
}
