import { lookUp, resolve, type Description } from './description.ts';
import { isNode, isTrue, listOf, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';

/** One `oneOf` or `anyOf`, with the schema that holds it. */
export interface Choice {
  holder: Node;
  options: unknown[];
}

/** A schema with its `$ref` and `allOf` taken apart: a value fits every part, and one option of each choice. */
export interface SchemaParts {
  parts: Node[];
  choices: Choice[];
  nullable: boolean;
  /** Why the schema could not be read. */
  problem?: string;
}

const MAX_COMPOSITION_DEPTH = 200;

const constantParts = new WeakMap<unknown[], Node | null>();

function constantsOf(option: Node): unknown[] | undefined {
  if ('const' in option) return [option.const];
  return Array.isArray(option.enum) ? option.enum : undefined;
}

function isOnlyNull(option: unknown): boolean {
  if (!isNode(option)) return false;
  return (
    option.type === 'null' ||
    option.type === null ||
    constantsOf(option)?.every((value) => value === null) === true
  );
}

/** A choice between constants is an enum, which is far shorter. Their titles say what the values mean. */
function asEnum(description: Description, options: unknown[]): Node | null {
  const resolved = options.map((option) => resolve(description, option));
  if (!resolved.every(constantsOf)) return null;
  const titled = resolved.filter((option) => option.title && typeof option.const === 'number');
  const meanings = titled.map((option) => `${textOf(option.const)} ${textOf(option.title)}`).join(', ');
  return { enum: resolved.flatMap((option) => constantsOf(option)!), meanings };
}

/** Takes schemas apart. Choices held by `decided` are passed over, since a subtype often includes its own parent. */
export function splitSchemas(description: Description, schemas: unknown[], decided: Node[]): SchemaParts {
  const found: SchemaParts = { parts: [], choices: [], nullable: false };
  const seen = new Set<Node>();

  function addChoice(holder: Node, all: unknown[], depth: number): void {
    const options = all.filter((option) => !isOnlyNull(option));
    if (options.length < all.length) found.nullable = true;
    if (options.length <= 1) return add(options[0], depth);
    if (!constantParts.has(all)) constantParts.set(all, asEnum(description, options));
    const constants = constantParts.get(all);
    if (constants) found.parts.push(constants);
    else found.choices.push({ holder, options });
  }

  function add(schema: unknown, depth: number): void {
    if (!isNode(schema) || seen.has(schema)) return;
    if (depth > MAX_COMPOSITION_DEPTH) throw new Unconvertible('Its schemas are composed too deeply.');
    seen.add(schema);
    const isReference = typeof schema.$ref === 'string';
    if (!isReference || Object.keys(schema).length > 1) found.parts.push(schema);
    if (isTrue(schema.nullable)) found.nullable = true;
    if (isReference) add(lookUp(description, schema.$ref as string), depth + 1);
    for (const member of listOf(schema.allOf)) add(member, depth + 1);
    if (decided.includes(schema)) return;
    for (const options of [schema.oneOf, schema.anyOf]) {
      if (Array.isArray(options)) addChoice(schema, options, depth + 1);
    }
  }

  for (const schema of schemas) add(schema, 0);
  return found;
}

/** What a discriminator asks of one option: that its property names that option. */
export function discriminatorPart({ holder }: Choice, option: unknown): Node | undefined {
  const { propertyName, mapping } = nodeOf(holder.discriminator);
  const reference = textOf(nodeOf(option).$ref);
  if (typeof propertyName !== 'string' || !reference) return undefined;
  const name = reference.slice(reference.lastIndexOf('/') + 1);
  const mapped = Object.entries(nodeOf(mapping)).filter(
    ([, target]) => target === reference || target === name,
  );
  const values = mapped.length > 0 ? mapped.map(([value]) => value) : [name];
  return { properties: { [propertyName]: { discriminates: values } }, required: [propertyName] };
}
