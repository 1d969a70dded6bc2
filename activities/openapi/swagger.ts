import { upgradeFromTwoToThree } from '@scalar/openapi-upgrader/2.0-to-3.0';
import { TenonError } from '../../sdk/contracts/error.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import { isNode, listOf, nodeOf, textOf, type Node } from './nodes.ts';

function parametersOf(root: Node): Node[] {
  const pathItems = Object.values(nodeOf(root.paths)).map(nodeOf);
  const holders = pathItems.flatMap((item) => [item, ...Object.values(item).map(nodeOf)]);
  const inline = holders.flatMap((holder) => listOf(holder.parameters));
  return [...Object.values(nodeOf(root.parameters)), ...inline].filter(isNode);
}

/** States what the upgrader would lose, or would fail the whole file for. */
function prepare(parameter: Node): void {
  if ('$ref' in parameter) return;
  parameter.in ??= 'nowhere';
  if (parameter.type !== 'array') return;
  parameter.collectionFormat ??= 'csv';
  if (parameter.collectionFormat === 'tsv')
    Object.assign(parameter, { style: 'tabDelimited', explode: false });
}

/** The upgrader takes a form of no stated type for multipart, which many servers read only where they expect a file. */
function stateFormTypes(root: Node): void {
  const resolved = (parameter: unknown): Node => {
    const { $ref } = nodeOf(parameter);
    return nodeOf(typeof $ref === 'string' ? valueAt(root, $ref.slice(1)) : parameter);
  };
  for (const item of Object.values(nodeOf(root.paths)).map(nodeOf)) {
    for (const operation of Object.values(item).filter(isNode)) {
      const fields = [...listOf(item.parameters), ...listOf(operation.parameters)]
        .map(resolved)
        .filter((parameter) => parameter.in === 'formData');
      const isStated = listOf(operation.consumes ?? root.consumes).some((type) => /form/.test(textOf(type)));
      if (fields.length > 0 && !isStated && fields.every(({ type }) => type !== 'file'))
        operation.consumes = ['application/x-www-form-urlencoded'];
    }
  }
}

/** A Swagger 2.0 file in the terms of OpenAPI 3. */
export function upgradeSwagger(root: Node): Node {
  // A copy, because the upgrader edits in place and would convert what YAML aliases share a second time.
  const copy = unshare(root) as Node;
  parametersOf(copy).forEach(prepare);
  stateFormTypes(copy);
  try {
    return upgradeFromTwoToThree({ schemes: ['https'], ...copy, swagger: '2.0', host: textOf(copy.host) });
  } catch {
    throw new TenonError('INVALID_DESCRIPTION', 'The file does not have the structure of Swagger 2.0.');
  }
}

function unshare(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unshare);
  if (!isNode(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unshare(item)]));
}
