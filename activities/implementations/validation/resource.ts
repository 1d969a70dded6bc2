import type { Resource } from '../../../sdk/contracts/artifact.ts';
import type { Issue } from '../../../sdk/contracts/error.ts';
import type { Contract } from '../../../sdk/contracts/extension.ts';
import { schemaIssues, type JsonSchema } from '../../../sdk/contracts/json-schema.ts';
import { canonicalJson } from '../../../sdk/contracts/json.ts';
import { pointerKeys } from '../../../sdk/contracts/pointer.ts';
import { validateTestInput } from '../../../sdk/contracts/test-input.ts';
import { describeIssues } from '../../../sdk/contracts/values.ts';
import { duplicates, fault } from './report.ts';

function declares(schema: JsonSchema | undefined, [key, ...rest]: string[]): boolean {
  if (!schema || key === undefined) return !!schema;
  if (schema.anyOf?.some((option) => declares(option, [key, ...rest]))) return true;
  if (schema.properties && Object.hasOwn(schema.properties, key))
    return declares(schema.properties[key], rest);
  return /^(0|[1-9]\d{0,2})$/.test(key) && declares(schema.items, rest);
}

function* guidanceIssues({ inputSchema, testing = {} }: Resource, at: string): Generator<Issue> {
  const { exampleInput, userInputs = [] } = testing;
  const issues = exampleInput === undefined ? [] : validateTestInput({ inputSchema }, exampleInput).issues;
  if (issues.length > 0) {
    yield fault(
      `${at}.exampleInput`,
      'invalid_value',
      `This does not fit inputSchema. ${describeIssues(issues)}`,
    );
  }
  const paths = userInputs.map(({ path: key }, index) => ({ key, path: `${at}.userInputs[${index}].path` }));
  yield* duplicates(paths);
  for (const { key, path } of paths) {
    if (!declares(inputSchema, pointerKeys(key)))
      yield fault(path, 'unknown_field', `inputSchema declares no "${key}"`);
  }
}

export function* resourceIssues(resource: Resource, index: number, contract: Contract): Generator<Issue> {
  const [at, root] = [`resources[${index}]`, ['artifact', 'resources', index]];
  const type = contract.usage === 'ai-tools' ? 'tool' : contract.usage;
  if (resource.type !== type)
    yield fault(`${at}.type`, 'mismatch', `This extension takes the type "${type}"`);

  const inSchemas: Issue[] = [];
  for (const name of ['inputSchema', 'outputSchema'] as const) {
    schemaIssues(resource[name], [...root, name], inSchemas);
    if (contract[name] && canonicalJson(contract[name]) !== canonicalJson(resource[name])) {
      yield fault(`${at}.${name}`, 'mismatch', `This must be exactly the extension's fixed ${name}`);
    }
  }
  resource.testing?.assertions?.forEach(({ schema }, position) => {
    if (schema) schemaIssues(schema, [...root, 'testing', 'assertions', position, 'schema'], inSchemas);
  });
  yield* inSchemas.length > 0 ? inSchemas : guidanceIssues(resource, `${at}.testing`);
}
