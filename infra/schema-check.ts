import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import type { Issue } from '../sdk/contracts/error.ts';
import { withoutBigints } from '../sdk/contracts/json.ts';
import { limits } from '../sdk/contracts/limits.ts';
import { toPointer } from '../sdk/contracts/pointer.ts';

// Keyed by the schema object, so that a validator lives exactly as long as its schema is in use.
const validators = new WeakMap<object, ValidateFunction>();

function compile(schema: object): ValidateFunction {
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
  return ajv.compile(withoutBigints(schema) as object);
}

function toIssue({ instancePath, keyword, params, message }: ErrorObject): Issue {
  const issue = { path: instancePath, code: keyword, message: message ?? 'is not valid' };
  if (keyword === 'enum')
    return { ...issue, message: `must be one of ${JSON.stringify(params.allowedValues)}` };
  const property: string | undefined = params.missingProperty ?? params.additionalProperty;
  if (property === undefined) return issue;
  const fault = keyword === 'additionalProperties' ? 'is not a known field' : 'is required';
  return { ...issue, path: instancePath + toPointer([property]), message: fault };
}

/** An imported tool's output is `{ anyOf: [its usual shape, {}] }`, and a large one need not be parsed for that. */
function acceptsAnything({ anyOf, ...rest }: { anyOf?: object[] }): boolean {
  return (
    Object.keys(rest).length === 0 && (anyOf?.some((option) => option && acceptsAnything(option)) ?? true)
  );
}

/** How JSON text fails a schema, with JSON pointers as paths. Empty when it fits. */
export function checkAgainstSchema(schema: object, jsonText: string): Issue[] {
  if (acceptsAnything(schema)) return [];
  let validate = validators.get(schema);
  if (!validate) validators.set(schema, (validate = compile(schema)));
  if (validate(JSON.parse(jsonText))) return [];
  const issues = validate.errors!.slice(0, limits.issues).map(toIssue);
  validate.errors = null;
  return issues;
}
