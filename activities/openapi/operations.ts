import { TenonError } from '../../sdk/contracts/error.ts';
import { resolve, type Description } from './description.ts';
import { isNode, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';
import { claimName, toKey } from './prose.ts';

export interface ApiOperation {
  /** Unique in the file, and the key of the tool that it becomes. */
  id: string;
  method: string;
  path: string;
  node: Node;
  pathItem: Node;
  /** Set when the path's own definition cannot be read. */
  problem?: string;
}

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query']);

type Unnamed = Omit<ApiOperation, 'id'>;

function operationsAt(description: Description, path: string, value: unknown): Unnamed[] {
  try {
    const pathItem = resolve(description, value);
    const usual = Object.entries(pathItem).filter(([method]) => METHODS.has(method.toLowerCase()));
    return [...usual, ...Object.entries(nodeOf(pathItem.additionalOperations))].flatMap(([method, node]) =>
      isNode(node) ? [{ method: method.toUpperCase(), path, node, pathItem }] : [],
    );
  } catch (error) {
    if (!(error instanceof Unconvertible)) throw error;
    return [{ method: 'ANY', path, node: {}, pathItem: {}, problem: error.message }];
  }
}

function nameFromRoute({ method, path }: Unnamed): string {
  return toKey(`${method.toLowerCase()} ${path.replace(/\{([^{}]*)\}/g, ' by $1 ')}`);
}

/** Every operation, in the file's order. An id never depends on which operations are imported. */
export function listOperations(description: Description): ApiOperation[] {
  const operations = Object.entries(nodeOf(description.root.paths))
    .filter(([path]) => !path.startsWith('x-'))
    .flatMap(([path, item]) => operationsAt(description, path, item));
  const declared = operations.map(({ node }) => toKey(textOf(node.operationId)));
  const reserved = new Set(declared);
  const used = new Set<string>(['']);
  return operations.map((operation, index) => {
    const name = declared[index]!;
    const id = used.has(name) ? claimName(reserved, toKey(`${name} ${nameFromRoute(operation)}`)) : name;
    used.add(name);
    return { ...operation, id };
  });
}

export function isRead({ method }: ApiOperation): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** Picks by id, by the file's own `operationId`, or by route, as in `GET /pets`. */
export function selectOperations(operations: ApiOperation[], names?: string[]): ApiOperation[] {
  if (!names) return operations;
  const byName = new Map<string, ApiOperation>();
  for (const operation of operations.toReversed()) {
    byName.set(`${operation.method} ${operation.path}`, operation);
    byName.set(textOf(operation.node.operationId), operation);
  }
  for (const operation of operations) byName.set(operation.id, operation);
  const unknown = names.filter((name) => !byName.has(name));
  if (unknown.length > 0) {
    const list = unknown.slice(0, 10).join('", "');
    throw new TenonError('INVALID_REQUEST', `The description has no operation "${list}". Use inspect's ids.`);
  }
  const chosen = new Set(names.map((name) => byName.get(name)));
  return operations.filter((operation) => chosen.has(operation));
}
