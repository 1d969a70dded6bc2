import type { ToolDeclaration } from './application.ts';
import { differences } from './differences.ts';
import type { Issue } from './error.ts';

const WORDING = new Set(['description', 'title', 'examples', '$comment', '$schema']);
const NAMED_SCHEMAS = new Set(['properties', 'patternProperties', '$defs', 'definitions']);
const VALUES = new Set(['const', 'enum', 'default']);

function mapValues(object: object, change: (value: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** A schema without its wording. A property that is itself named "description" stays. */
function shapeOf(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(shapeOf);
  if (typeof schema !== 'object' || schema === null) return schema;
  return mapValues(schema, (value, keyword) => {
    if (WORDING.has(keyword)) return undefined;
    if (keyword === 'required' && Array.isArray(value))
      return Object.fromEntries(value.map((name) => [name, true]));
    if (NAMED_SCHEMAS.has(keyword)) return mapValues(Object(value), shapeOf);
    return VALUES.has(keyword) ? value : shapeOf(value);
  });
}

/** How two declarations of a tool differ in what they accept, return or are configured with. */
export function contractChanges(expected: ToolDeclaration, actual: ToolDeclaration): Issue[] {
  const [before, after] = [expected, actual].map(({ inputSchema, outputSchema, options }) => ({
    inputSchema: shapeOf(inputSchema),
    outputSchema: shapeOf(outputSchema),
    options: options ?? {},
  }));
  return [...differences(before, after).take(5)];
}
