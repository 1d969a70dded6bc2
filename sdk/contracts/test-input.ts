import { Validator, type OutputUnit, type Schema } from '@cfworker/json-schema';
import type { Resource } from './artifact.ts';
import type { Issue } from './error.ts';
import type { JsonSchema } from './json-schema.ts';
import { stringifyJson, type Json } from './json.ts';
import { limits } from './limits.ts';
import { NumberScale } from './number-scale.ts';
import { pointerKeys, toPointer, valueAt } from './pointer.ts';

type Testable = Pick<Resource, 'inputSchema' | 'testing'>;

const VALIDATION = { shortCircuit: false, formatAssertions: false, maxErrors: 1000 };

export interface TestInputCheck {
  valid: boolean;
  /** Each `path` is a JSON pointer into the input. */
  issues: Issue[];
}

/** Only what the schema itself fixes or suggests. Nothing is made up. */
function startingValue(schema: JsonSchema): Json | undefined {
  if (schema.const !== undefined) return schema.const;
  if (schema.default !== undefined) return schema.default;
  if (schema.enum?.length === 1) return schema.enum[0];
  if (schema.type === 'array') return [];
  if (schema.type !== 'object') return undefined;
  const entries = Object.entries(schema.properties ?? {})
    .filter(([name, property]) => schema.required?.includes(name) || property.default !== undefined)
    .map(([name, property]) => [name, startingValue(property)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Editable starting values for a test. They may be incomplete, and what the user must supply is left out. */
export function createTestInput({ inputSchema, testing }: Testable): Json | undefined {
  const input = structuredClone(
    testing?.exampleInput === undefined ? startingValue(inputSchema) : testing.exampleInput,
  );
  for (const { path } of testing?.userInputs ?? []) {
    const keys = pointerKeys(path);
    const last = keys.pop();
    if (last === undefined) return undefined;
    const parent = valueAt(input, toPointer(keys));
    if (typeof parent === 'object' && parent !== null) Reflect.deleteProperty(parent, last);
  }
  return input;
}

/** What is wrong with a value, by the keyword that it breaks, in the words that a run uses. */
const faults: Record<string, (rule: string) => string> = {
  type: (types) => `must be ${[JSON.parse(types)].flat()}`,
  enum: (values) => `must be one of ${values}`,
  const: () => 'must be equal to constant',
  anyOf: () => 'must match a schema in anyOf',
  minimum: (bound) => `must be >= ${bound}`,
  maximum: (bound) => `must be <= ${bound}`,
  minLength: (count) => `must NOT have fewer than ${count} characters`,
  maxLength: (count) => `must NOT have more than ${count} characters`,
  minItems: (count) => `must NOT have fewer than ${count} items`,
  maxItems: (count) => `must NOT have more than ${count} items`,
};

/** A location is a URI fragment. Half of a surrogate pair is escaped in it too, and cannot be decoded. */
function pointerOf(location: string): string {
  return decodeURIComponent(location.slice(1).replace(/%ED%[AB].%../g, '\ufffd'));
}

/** The validator also reports each parent of a fault, and each option of a union. */
function toIssue(unit: OutputUnit, schema: JsonSchema): Issue[] {
  const { keyword, keywordLocation, instanceLocation, error, params } = unit;
  if (
    ['properties', 'items', 'additionalProperties'].includes(keyword) ||
    /\/anyOf\/\d+\//.test(keywordLocation)
  )
    return [];
  const path = pointerOf(instanceLocation);
  if (keyword === 'false') return [{ path, code: 'additionalProperties', message: 'is not a known field' }];
  if (keyword === 'required')
    return [{ path: path + toPointer([params!.missingProperty!]), code: keyword, message: 'is required' }];
  const rule = stringifyJson(valueAt(schema, pointerOf(keywordLocation)));
  return [{ path, code: keyword, message: faults[keyword]?.(rule) ?? error }];
}

function isEmpty(value: unknown): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return (
    value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0)
  );
}

/** Without the properties that the input does not have. The validator indexes all that it is given. */
function relevantPart(schema: JsonSchema, input: unknown): JsonSchema {
  const { properties } = schema;
  if (!properties || typeof input !== 'object' || input === null) return schema;
  const present = Object.keys(properties)
    .filter((name) => Object.hasOwn(input, name))
    .map((name) => [name, relevantPart(properties[name]!, Reflect.get(input, name))]);
  return { ...schema, properties: Object.fromEntries(present) };
}

/** Checks an input against the schema, and that the user has supplied what `testing.userInputs` asks for. */
export function validateTestInput({ inputSchema, testing }: Testable, input: unknown): TestInputCheck {
  const unfilled = (testing?.userInputs ?? [])
    .filter(({ path }) => isEmpty(valueAt(input, path)))
    .map(({ path, instructions }) => ({ path, code: 'user_input_required', message: instructions }));
  const scale = new NumberScale(relevantPart(inputSchema, input));
  const { errors } = new Validator(scale.schema as Schema, VALIDATION).validate(
    scale.parse(stringifyJson(input)),
  );
  const issues = [...unfilled, ...errors.flatMap((unit) => toIssue(unit, inputSchema))];
  const firstOfEachField = issues.filter(
    ({ path }, index) => index < limits.issues && issues.findIndex((other) => other.path === path) === index,
  );
  return { valid: issues.length === 0, issues: firstOfEachField };
}
