import { checkAgainstSchema } from '../../infra/schema-check.ts';
import type { Assertion } from '../../sdk/contracts/artifact.ts';
import { differences, show } from '../../sdk/contracts/differences.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { canonicalJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';

function* failures(
  { path, schema, equalsInput, description }: Assertion,
  input: Json,
  output: Json,
): Generator<Issue> {
  const issue = (fault: string, within = ''): Issue => ({
    path: path + within,
    code: 'assertion',
    message: description ? `${fault} (${description})` : fault,
  });
  const value = valueAt(output, path);
  if (value === undefined) return yield issue('is missing');
  for (const fault of checkAgainstSchema(schema ?? {}, stringifyJson(value)))
    yield issue(fault.message, fault.path);
  const wanted = equalsInput === undefined ? undefined : valueAt(input, equalsInput);
  if (wanted !== undefined && canonicalJson(wanted) !== canonicalJson(value)) {
    yield issue(`expected ${show(wanted)} from the input, got ${show(value)}`);
  }
}

/** How a test's output differs from `expected`, and which of the resource's assertions it fails. */
export function unmetExpectations(
  output: Json,
  { input, expected, assertions = [] }: { input: Json; expected?: Json; assertions?: Assertion[] },
): Issue[] {
  const unexpected = expected === undefined ? [] : differences(expected, output).take(limits.issues);
  const failed = assertions.flatMap((assertion) => [...failures(assertion, input, output)]);
  return [...unexpected, ...failed].slice(0, limits.issues);
}
