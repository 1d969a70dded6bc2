import { stringifyJson } from '../../sdk/contracts/json.ts';
import { lookUp, type Description } from '../openapi/description.ts';
import { isNode, Unconvertible } from '../openapi/nodes.ts';
import type { ApiOperation } from '../openapi/operations.ts';

/** In a large API nearly every schema leads to every other, so the farthest are left out. */
const REFERENCED_CHARACTERS = 80_000;

function* referencesIn(value: unknown): Generator<string> {
  if (typeof value !== 'object' || value === null) return;
  if (isNode(value) && typeof value.$ref === 'string') yield value.$ref;
  for (const item of Object.values(value)) yield* referencesIn(item);
}

/** One line for each thing that these values refer to, directly or not, the nearest first. */
function referencedLines(description: Description, values: unknown): string[] {
  const references = new Set(referencesIn(values));
  const lines: string[] = [];
  let room = REFERENCED_CHARACTERS;
  for (const reference of references) {
    try {
      const target = lookUp(description, reference);
      const line = `${reference} ${stringifyJson(target)}`;
      if (line.length > room) continue;
      room -= line.length;
      lines.push(line);
      for (const next of referencesIn(target)) references.add(next);
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
    }
  }
  return lines.length < references.size ? [...lines, '(Some referenced schemas are left out.)'] : lines;
}

/** These operations with all that bears on them: servers, security, their paths' parameters and referenced schemas. */
export function excerptOf(description: Description, operations: ApiOperation[]): string {
  const { info, servers, security, components } = description.root;
  const general = {
    info,
    servers,
    security,
    securitySchemes: isNode(components) ? components.securitySchemes : undefined,
  };
  const definitions = operations.map(({ node, pathItem }) => ({
    servers: pathItem.servers,
    pathParameters: pathItem.parameters,
    ...node,
  }));
  return [
    stringifyJson(general),
    ...operations.map(
      ({ id, method, path }, index) =>
        `Operation ${id}: ${method} ${path} ${stringifyJson(definitions[index])}`,
    ),
    ...referencedLines(description, [general, definitions]),
  ].join('\n\n');
}
