import { besideRun, moduleBeside } from '../../infra/background.ts';
import { acceptsAnything } from '../../infra/schema-check.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import type { JsonSchema } from '../../sdk/contracts/json-schema.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { findIssues } from './value-issues.ts';

/** Up to these sizes a check takes about a millisecond, and so does compiling its schema. */
const SMALL_VALUE = 32_768;
const SMALL_SCHEMA = 8192;
/** Up to this size, so does looking at its depth alone. */
const SMALL_UNPARSED = 512 * 1024;

const schemaTexts = new WeakMap<object, string>();
const findOnThread = besideRun<typeof findIssues>(
  moduleBeside(import.meta.url, 'value-issues'),
  'findIssues',
);

/** How JSON text fails a schema or the nesting limit. Only a small check runs on this thread. */
export async function checkValue(schema: JsonSchema, json: string): Promise<Issue[]> {
  if (acceptsAnything(schema))
    return (json.length <= SMALL_UNPARSED ? findIssues : findOnThread)({ schemaJson: '{}', json });
  let schemaJson = schemaTexts.get(schema);
  if (!schemaJson) schemaTexts.set(schema, (schemaJson = stringifyJson(schema)));
  const check = { schemaJson, json };
  if (json.length <= SMALL_VALUE && schemaJson.length <= SMALL_SCHEMA) return findIssues(check);
  return findOnThread(check);
}
