import { checkAgainstSchema } from '../../infra/schema-check.ts';
import type { Assertion } from '../../sdk/contracts/artifact.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { canonicalJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import { toPointer, valueAt } from '../../sdk/contracts/pointer.ts';

function show(value: unknown): string {
  const text = value === undefined ? 'nothing' : stringifyJson(value);
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

function isBranch(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** The deepest places at which two values differ. */
function* differences(expected: unknown, actual: unknown, path: string): Generator<Issue> {
  if (isBranch(expected) && isBranch(actual) && Array.isArray(expected) === Array.isArray(actual)) {
    for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
      const step = toPointer([key]);
      yield* differences(valueAt(expected, step), valueAt(actual, step), path + step);
    }
  } else if (expected !== actual) {
    yield { path, code: 'expected', message: `expected ${show(expected)}, got ${show(actual)}` };
  }
}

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
  const unexpected = expected === undefined ? [] : differences(expected, output, '').take(limits.issues);
  const failed = assertions.flatMap((assertion) => [...failures(assertion, input, output)]);
  return [...unexpected, ...failed].slice(0, limits.issues);
}
