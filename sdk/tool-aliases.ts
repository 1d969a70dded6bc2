type Schema = Record<string, unknown>;

const TOOL_NAME = /^[\w-]+$/;
const PROPERTY_NAME = /^[\w.-]{1,64}$/;
/** OpenAI and llama.cpp refuse a whole request over one such pattern, and zod writes one for an email address. */
const LOOKAROUND = /\(\?<?[=!]/;
const WRAPPER = 'input';

/** Keywords whose value is a schema or a list of them, and those whose value maps names to schemas. */
const SUBSCHEMAS = new Set([
  'items',
  'prefixItems',
  'additionalProperties',
  'anyOf',
  'oneOf',
  'allOf',
  'not',
]);
const DEFINITIONS = new Set(['$defs', 'definitions']);
const REFUSED_AT_ROOT = ['anyOf', 'oneOf', 'allOf', 'not', 'enum', 'const', '$ref'];

function isRecord(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** FNV-1a. It only has to tell similar names apart, in browsers too. */
function fingerprint(text: string): string {
  let hash = 0x811c9dc5;
  for (const character of text) hash = Math.imul(hash ^ character.codePointAt(0)!, 0x01000193);
  return (hash >>> 0).toString(36);
}

function substitute(name: string, maxLength: number, attempt: number): string {
  const suffix = `_${fingerprint(`${attempt} ${name}`)}`;
  const readable = name.replaceAll(/[^\w-]+/g, '_').replaceAll(/^_|_$/g, '');
  return readable.slice(0, maxLength - suffix.length) + suffix;
}

/** Names and their aliases. A name that is not known passes through both ways unchanged. */
export interface Aliases {
  alias(name: string): string;
  restore(alias: string): string;
  /** How many names needed an alias. */
  size: number;
}

function assign(names: Iterable<string>, accepts: (name: string) => boolean, maxLength: number): Aliases {
  const taken = new Set(names);
  const [aliases, originals] = [new Map<string, string>(), new Map<string, string>()];
  for (const name of [...taken].filter((candidate) => !accepts(candidate))) {
    let alias = name;
    for (let attempt = 0; taken.has(alias); attempt++) alias = substitute(name, maxLength, attempt);
    taken.add(alias);
    aliases.set(name, alias);
    originals.set(alias, name);
  }
  return {
    alias: (name) => aliases.get(name) ?? name,
    restore: (alias) => originals.get(alias) ?? alias,
    size: aliases.size,
  };
}

/** Distinct tool names that every provider takes. A name that is already acceptable stays as it is. */
export function aliasNames(names: Iterable<string>, maxLength = 64): Aliases {
  return assign(names, (name) => name.length <= maxLength && TOOL_NAME.test(name), maxLength);
}

function renameKeys(value: unknown, rename: (key: string) => string): unknown {
  if (Array.isArray(value)) return value.map((item) => renameKeys(item, rename));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [rename(key), renameKeys(item, rename)]),
  );
}

function rewrite(schema: unknown, rename: (name: string) => string): unknown {
  if (Array.isArray(schema)) return schema.map((item) => rewrite(item, rename));
  if (!isRecord(schema)) return schema;
  const rewriteEach = (schemas: Schema, name: (key: string) => string): Schema =>
    Object.fromEntries(
      Object.entries(schemas).map(([key, item]) => {
        const rewritten = rewrite(item, rename);
        // The title tells the model which documented parameter an alias stands for.
        return [
          name(key),
          name(key) !== key && isRecord(rewritten) ? { ...rewritten, title: key } : rewritten,
        ];
      }),
    );
  const taken = Object.entries(schema).filter(
    ([keyword, value]) => keyword !== 'pattern' || !LOOKAROUND.test(String(value)),
  );
  const entries = taken.map(([keyword, value]) => {
    if (SUBSCHEMAS.has(keyword)) return [keyword, rewrite(value, rename)];
    if (keyword === 'properties' && isRecord(value)) return [keyword, rewriteEach(value, rename)];
    if (DEFINITIONS.has(keyword) && isRecord(value)) return [keyword, rewriteEach(value, (key) => key)];
    if (keyword === 'required' && Array.isArray(value))
      return [keyword, value.map((name) => rename(String(name)))];
    return [keyword, value];
  });
  // OpenAI refuses an array that does not say what it holds.
  return { ...([schema.type].flat().includes('array') && { items: {} }), ...Object.fromEntries(entries) };
}

export interface AliasedSchema {
  /** An object schema that every provider takes. */
  schema: Schema & { type: 'object' };
  /** Whether inputs differ between the two schemas. */
  changesInput: boolean;
  /** Turns a model's arguments into input for the original schema. */
  restore(input: unknown): unknown;
  /** The reverse, for showing a model its earlier calls. */
  alias(input: unknown): unknown;
}

/** Aliases property names such as `$top` or `filter[id]`, and puts a root that is no plain object under `input`. */
export function aliasSchema(original: Schema): AliasedSchema {
  const found = new Set<string>();
  const unrenamed = rewrite(original, (name) => (found.add(name), name));
  const names = assign(found, (name) => PROPERTY_NAME.test(name), 64);
  const renamed = (names.size > 0 ? rewrite(original, names.alias) : unrenamed) as Schema;

  if ((renamed.type ?? 'object') === 'object' && !REFUSED_AT_ROOT.some((keyword) => keyword in renamed)) {
    return {
      schema: { ...renamed, type: 'object', properties: renamed.properties ?? {} },
      changesInput: names.size > 0,
      restore: (input) => renameKeys(input, names.restore),
      alias: (input) => renameKeys(input, names.alias),
    };
  }
  const { $schema: _dialect, $defs, definitions, ...inner } = renamed;
  return {
    schema: {
      type: 'object',
      properties: { [WRAPPER]: inner },
      required: [WRAPPER],
      additionalProperties: false,
      ...(isRecord($defs) && { $defs }),
      ...(isRecord(definitions) && { definitions }),
    },
    changesInput: true,
    restore: (input) =>
      renameKeys(isRecord(input) && WRAPPER in input ? input[WRAPPER] : input, names.restore),
    alias: (input) => ({ [WRAPPER]: renameKeys(input, names.alias) }),
  };
}
