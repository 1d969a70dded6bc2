import type { Inspection } from '../../sdk/contracts/operations/openapi.ts';
import type { Description } from './description.ts';
import { isTrue, listOf, nodeOf, textOf, Unconvertible } from './nodes.ts';
import { isRead, listOperations } from './operations.ts';
import { plainText } from './prose.ts';
import { Security } from './security.ts';
import { Servers } from './servers.ts';
import { titleOf, ToolReader } from './tool.ts';

function problemWith(attempt: () => unknown): string | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    if (error instanceof Unconvertible) return plainText(error.message, 500);
    throw error;
  }
}

/** What a description offers, for a person or a model to pick from. */
export function inspectDescription(description: Description): Inspection {
  const { root, specification } = description;
  const info = nodeOf(root.info);
  const operations = listOperations(description);
  const security = new Security(description, operations);
  const servers = new Servers(description);
  const reader = new ToolReader(description, security);
  return {
    title: plainText(info.title, 200),
    description: plainText(info.description, 500),
    version: plainText(info.version, 100),
    specification,
    servers: listOf(root.servers).map((server) => plainText(nodeOf(server).url, 1000)),
    needsBaseUrl: operations.some((operation) => problemWith(() => servers.of(operation))),
    securitySchemes: Array.from(security.schemes.values(), ({ name, node }) => ({
      name,
      type: textOf(node.type === 'http' ? node.scheme : node.type),
      flows: Object.keys(nodeOf(node.flows)),
    })),
    operations: operations.map((operation) => {
      const { id, method, path, node } = operation;
      return {
        id,
        operationId: textOf(node.operationId) || undefined,
        method,
        path,
        summary: titleOf(operation),
        tags: listOf(node.tags).map(textOf),
        effect: isRead(operation) ? 'read' : 'write',
        readOnly: isRead(operation),
        deprecated: isTrue(node.deprecated),
        auth: security.declared(operation).map((way) => Array.from(way.keys(), ({ name }) => name)),
        problem: problemWith(() => reader.read(operation)),
      };
    }),
  };
}
