import type { z } from 'zod';
import { TenonError, type Issue } from '../../sdk/contracts/error.ts';
import { parseUntrustedJson } from '../../sdk/contracts/json.ts';
import { describeIssues, toIssues } from '../../sdk/contracts/values.ts';
import { DEFAULT_EXPORT } from './compose-code.ts';

// Models put words, fences and samples around what they were asked for, most of all those with no JSON mode.

/** It may open after a few words, and the answer's end may stand in for its close. */
const FENCE = /(?:^ {0,3}`{3,}[^\n`]*|```(?:js|javascript)\r?)\n([^]*?)(?:(?<!`)`{3,}[ \t]*\r?$|(?![^]))/gm;
const STRING = /"(?:\\.|[^"\\])*"?/.source;
const STRING_OR_BRACE = new RegExp(`${STRING}|[{}]`, 'g');
const STRING_OR_LAST_COMMA = new RegExp(`(${STRING})|,(?=\\s*[}\\]])`, 'g');
/** The fields whose content is the API's data or a schema of it, where `null` is a value. */
const DATA = /^(?:input|output|body|requestBody|exampleInput|(?:input|output)Schema|schema)$/;

/** The module in a coder's answer. */
export function readCode(answer: string): string {
  const blocks = Array.from(answer.matchAll(FENCE), (match) => match[1]!);
  return (blocks.findLast((block) => DEFAULT_EXPORT.test(block)) ?? blocks[0] ?? answer).trim();
}

/** The object that the text starts with, or all of the text if that never closes. */
function leadingObject(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return text.slice(0, index + 1);
  }
  return text;
}

/** A sample beside the answer is shorter than the answer, and so is an empty list of faults. */
function longestObject(answer: string): string {
  const opening = /\{\s*"/g;
  let longest = '';
  for (let found; (found = opening.exec(answer));) {
    const object = leadingObject(answer.slice(found.index));
    if (object.length > longest.length) longest = object;
    opening.lastIndex = found.index + object.length;
  }
  return longest;
}

/** Models write `null` for a field that they mean to leave out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  const stated = Object.entries(value).filter(([name, item]) => item !== null || name === 'input');
  return Object.fromEntries(
    stated.map(([name, item]) => [name, DATA.test(name) ? item : withoutNulls(item)]),
  );
}

/** Issues' paths start with `name`. */
export function readAnswer<Schema extends z.ZodType>(
  answer: string,
  schema: Schema,
  name: string,
): { value?: z.output<Schema>; issues: Issue[] } {
  let value: unknown;
  try {
    value = parseUntrustedJson(longestObject(answer).replace(STRING_OR_LAST_COMMA, '$1'));
  } catch (error) {
    return { issues: [{ path: name, code: 'invalid_json', message: (error as Error).message }] };
  }
  const parsed = schema.safeParse(withoutNulls(value));
  return parsed.success ? { value: parsed.data, issues: [] } : { issues: toIssues(parsed.error, [name]) };
}

/** For the stages that get no second attempt. */
export function requireAnswer<Schema extends z.ZodType>(
  answer: string,
  schema: Schema,
  name: string,
): z.output<Schema> {
  const { value, issues } = readAnswer(answer, schema, name);
  if (value === undefined)
    throw new TenonError('PROVIDER_INVALID_OUTPUT', describeIssues(issues), { issues });
  return value;
}
