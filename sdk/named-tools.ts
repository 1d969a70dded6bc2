import type { Resource } from './contracts/artifact.ts';
import type { ExecutionError } from './contracts/execution.ts';
import { aliasNames, aliasSchema, type AliasedSchema } from './tool-aliases.ts';

export interface PublishedResources {
  id: string;
  version: number;
  resources: Resource[];
}

/** A published tool under a name that any model accepts. */
export interface NamedTool {
  name: string;
  implementationId: string;
  version: number;
  resource: Resource;
}

const ID_SUFFIX_LENGTH = 8;
const WRITE_ACCEPTED =
  'The API had accepted a write before this failure, and calling the tool again would repeat it. ' +
  'Check with a read if you can, and tell the user.';

const inputs = new WeakMap<Resource, AliasedSchema>();

/**
 * A tool's name is its key. Where implementations share a key, each adds the end of its id, so that the
 * bare name is never left to mean the wrong one.
 */
export function nameTools(implementations: PublishedResources[]): Map<string, NamedTool> {
  const tools = implementations.flatMap(({ id, version, resources }) =>
    resources
      .filter(({ type }) => type === 'tool')
      .map((resource) => ({ implementationId: id, version, resource })),
  );
  const byKey = Map.groupBy(tools, ({ resource }) => resource.key);
  const wanted = tools.map(({ implementationId, resource: { key } }) => {
    const distinct = `${key}_${implementationId.slice(-ID_SUFFIX_LENGTH)}`;
    if (byKey.get(key)!.length === 1) return key;
    return byKey.has(distinct) ? `${key} ${implementationId}` : distinct;
  });
  const { alias } = aliasNames(wanted);
  return new Map(
    tools.map((tool, index) => [alias(wanted[index]!), { ...tool, name: alias(wanted[index]!) }]),
  );
}

/** The tool's input as models accept it, and the way back from their arguments. */
export function modelInput({ resource }: NamedTool): AliasedSchema {
  if (!inputs.has(resource)) inputs.set(resource, aliasSchema({ ...resource.inputSchema }));
  return inputs.get(resource)!;
}

/** What a model needs in order to correct a call: the fault and the API's own answer, without stacks. */
export function errorForModel({ code, message, issues, details }: Omit<ExecutionError, 'source'>): object {
  const warning = details?.acceptedWrites ? WRITE_ACCEPTED : undefined;
  return { error: { code, warning, message, issues, response: details?.http?.at(-1)?.response } };
}
