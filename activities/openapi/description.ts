import { TenonError } from '../../sdk/contracts/error.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import { isNode, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';
import { parseDocument } from './parse.ts';
import { upgradeSwagger } from './swagger.ts';

/** An API description, in the terms of OpenAPI 3 whichever version it was written in. */
export interface Description {
  root: Node;
  /** The version that the file declares, such as `2.0` or `3.1.0`. */
  specification: string;
  /** Where it came from, which is what relative servers are relative to. */
  url?: string;
}

const MAX_REFERENCE_HOPS = 32;

/** Reads Swagger 2.0 or OpenAPI 3. Throws `INVALID_DESCRIPTION` or `LIMIT_EXCEEDED`. */
export function readDescription(text: string, url?: string): Description {
  const root = nodeOf(parseDocument(text));
  const specification = textOf(root.openapi ?? root.swagger).trim();
  if (/^2(\.|$)/.test(specification)) return { root: upgradeSwagger(root), specification, url };
  if (/^3(\.|$)/.test(specification)) return { root, specification, url };
  throw new TenonError(
    'INVALID_DESCRIPTION',
    specification
      ? `Tenon reads Swagger 2.0 and OpenAPI 3, and this file declares version ${specification.slice(0, 20)}.`
      : 'This is not an OpenAPI description: it has no "openapi" or "swagger" field.',
  );
}

/** What one `$ref` points to. */
export function lookUp({ root }: Description, reference: string): unknown {
  if (!reference.startsWith('#')) {
    throw new Unconvertible(`It refers to another file, ${reference}. Bundle the description into one file.`);
  }
  const pointer = reference.slice(1).replace(/(%[\da-f]{2})+/gi, (escaped) => {
    return Buffer.from(escaped.replaceAll('%', ''), 'hex').toString();
  });
  const target = pointer.startsWith('/') ? valueAt(root, pointer) : undefined;
  if (target === undefined)
    throw new Unconvertible(`It refers to ${reference}, which the file does not have.`);
  return target;
}

/** The object itself, or the end of its chain of references. Fields beside a `$ref` win. */
export function resolve(description: Description, value: unknown): Node {
  let node = value;
  for (let hop = 0; hop < MAX_REFERENCE_HOPS; hop++) {
    if (!isNode(node) || typeof node.$ref !== 'string') return nodeOf(node);
    const { $ref, ...beside } = node;
    node = { ...nodeOf(lookUp(description, $ref)), ...beside };
  }
  throw new Unconvertible('Its references lead in a circle.');
}
