import {
  CORE_SCHEMA,
  defineScalarTag,
  floatCoreTag,
  intCoreTag,
  load,
  mergeTag,
  NOT_RESOLVED,
  YAMLException,
  type ScalarTagDefinition,
} from 'js-yaml';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseUntrustedJson } from '../../sdk/contracts/json.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';

/** More than the largest description could hold with every alias written out. */
const MAX_VALUES = 5_000_000;

/** Leaves `1.10` and `007` as they were typed. Only a schema's type can tell a version from a number. */
function keepingSpelling(tag: ScalarTagDefinition<number>): ScalarTagDefinition {
  return defineScalarTag<unknown>(tag.tagName, {
    implicit: true,
    implicitFirstChars: tag.implicitFirstChars,
    identify: tag.identify,
    resolve(source, isExplicit, tagName) {
      const value = tag.resolve(source, isExplicit, tagName);
      if (value === NOT_RESOLVED || isExplicit) return value;
      if (!Number.isSafeInteger(value) && /^-?[1-9]\d*$/.test(source)) return BigInt(source);
      return String(value) === source ? value : source;
    },
  });
}

const schema = CORE_SCHEMA.withTags(mergeTag, keepingSpelling(intCoreTag), keepingSpelling(floatCoreTag));

function tooDeep(): TenonError {
  return new TenonError('LIMIT_EXCEEDED', `A description may nest at most ${limits.jsonDepth} levels deep.`);
}

function tooMany(): TenonError {
  const most = MAX_VALUES.toLocaleString('en');
  return new TenonError('LIMIT_EXCEEDED', `The YAML, with its aliases, is over the limit of ${most} values.`);
}

/** Aliases share one object, so a small file can stand for an endless or enormous tree. */
function checkExpansion(root: unknown): void {
  let values = 0;
  function visit(value: unknown, depth: number): void {
    if (++values > MAX_VALUES) throw tooMany();
    if (typeof value !== 'object' || value === null) return;
    if (depth > limits.jsonDepth) throw tooDeep();
    for (const item of Array.isArray(value) ? value : Object.values(value)) visit(item, depth + 1);
  }
  visit(root, 1);
}

function parseYaml(text: string): unknown {
  try {
    const root = load(text, { schema, maxDepth: limits.jsonDepth + 1, maxTotalMergeKeys: MAX_VALUES });
    checkExpansion(root);
    return root;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw tooDeep();
    if (error.reason.includes('maxTotalMergeKeys')) throw tooMany();
    // The parser's own message quotes the text, which may hold a secret.
    const place = error.mark ? ` (line ${error.mark.line + 1}, column ${error.mark.column + 1})` : '';
    throw new TenonError(
      'INVALID_DESCRIPTION',
      `The text is not valid JSON or YAML: ${error.reason}${place}.`,
    );
  }
}

/** Of JSON's usual faults, YAML reads only trailing commas as they were meant. Others silently swallow a field. */
function requireNearlyJson(text: string): void {
  try {
    parseUntrustedJson(text.replace(/^\uFEFF|,(?=\s*[}\]])/g, ' '));
  } catch (error) {
    const advice = 'Look for a comment, which JSON does not allow, or a missing comma, quote or bracket.';
    throw new TenonError('INVALID_DESCRIPTION', `${(error as Error).message} ${advice}`);
  }
}

/** Text that was copied from a chat or a README often keeps its code fence. Line numbers stay as they were. */
export function withoutFence(text: string): string {
  const trimmed = text.trim();
  return trimmed.startsWith('```') && trimmed.endsWith('\n```')
    ? trimmed.slice(trimmed.indexOf('\n'), -3)
    : text;
}

/** JSON or YAML as a value, within the limits on size and nesting. */
export function parseDocument(text: string): unknown {
  if (Buffer.byteLength(text) > limits.descriptionBytes) {
    const most = formatBytes(limits.descriptionBytes);
    throw new TenonError('LIMIT_EXCEEDED', `The description is over the limit of ${most}.`);
  }
  const content = withoutFence(text);
  const start = content.trimStart();
  if (!start) throw new TenonError('INVALID_DESCRIPTION', 'The description is empty.');
  if (start.startsWith('<')) {
    const advice = 'Give the JSON or YAML file itself, which the page usually links to.';
    throw new TenonError('INVALID_DESCRIPTION', `This is a web page, not an OpenAPI description. ${advice}`);
  }
  if (!/^[{/]/.test(start)) return parseYaml(content);
  try {
    return parseUntrustedJson(start);
  } catch (error) {
    if ((error as TenonError).code !== 'INVALID_JSON') throw error;
    // YAML's flow style also begins with a brace, but seldom with a quoted name.
    if (/^(?:\{\s*["/]|\/[/*])/.test(start)) requireNearlyJson(content);
    return parseYaml(content);
  }
}
