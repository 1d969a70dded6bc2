import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import type { Issue } from '../sdk/contracts/error.ts';
import type { JsonSchema } from '../sdk/contracts/json-schema.ts';
import { limits } from '../sdk/contracts/limits.ts';
import { NumberScale } from '../sdk/contracts/number-scale.ts';
import { toPointer } from '../sdk/contracts/pointer.ts';

interface Validator {
  scale: NumberScale;
  validate: ValidateFunction;
}

// Keyed by the schema object, so that a validator lives exactly as long as its schema is in use.
const validators = new WeakMap<object, Validator>();

function compile(schema: object): Validator {
  // An Ajv instance keeps all it has compiled, and one without meta-schemas is cheap to make.
  const ajv = new Ajv2020({
    meta: false,
    validateSchema: false,
    validateFormats: false,
    strict: false,
    allErrors: true,
    ownProperties: true,
    code: { optimize: false },
  });
  const scale = new NumberScale(schema);
  return { scale, validate: ajv.compile(scale.schema) };
}

function toIssue({ instancePath, keyword, params, message }: ErrorObject, scale: NumberScale): Issue {
  const issue = { path: instancePath, code: keyword, message: message ?? 'is not valid' };
  if (keyword === 'enum') return { ...issue, message: `must be one of ${scale.quote(params.allowedValues)}` };
  if (params.comparison)
    return { ...issue, message: `must be ${params.comparison} ${scale.quote(params.limit)}` };
  const property: string | undefined = params.missingProperty ?? params.additionalProperty;
  if (property === undefined) return issue;
  const fault = keyword === 'additionalProperties' ? 'is not a known field' : 'is required';
  return { ...issue, path: instancePath + toPointer([property]), message: fault };
}

/** An imported tool's output is `{ anyOf: [its usual shape, {}] }`, and a large one need not be parsed for that. */
export function acceptsAnything({
  anyOf,
  title: _title,
  description: _description,
  ...rest
}: JsonSchema): boolean {
  return (
    Object.keys(rest).length === 0 && (anyOf?.some((option) => option && acceptsAnything(option)) ?? true)
  );
}

/** How JSON text fails a schema, with JSON pointers as paths. Empty when it fits. */
export function checkAgainstSchema(schema: object, jsonText: string): Issue[] {
  if (acceptsAnything(schema)) return [];
  if (!validators.has(schema)) validators.set(schema, compile(schema));
  const { scale, validate } = validators.get(schema)!;
  if (validate(scale.parse(jsonText))) return [];
  const issues = validate.errors!.slice(0, limits.issues).map((error) => toIssue(error, scale));
  validate.errors = null;
  return issues;
}
