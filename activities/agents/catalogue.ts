import { sha256 } from '../../infra/ids.ts';
import {
  DISCOVERY_TOOL,
  REFERENCES_TOOL,
  type Action,
  type AgentDefinition,
} from '../../sdk/contracts/agent.ts';
import { findApplicationTools } from './application-tools.ts';
import { nameOf } from './definitions.ts';
import { identityOf, offer, type OfferedTool, type SourceTool } from './offered-tool.ts';
import { findAnyResources, findResources, type ResourceTool } from './published-tools.ts';
import type { AgentServices, TurnIdentity } from './types.ts';

const named = (actions: Action[], field: 'application' | 'implementationId'): string[] => [
  ...new Set(actions.flatMap((action) => action[field] ?? [])),
];

const byIdentity = (tools: SourceTool[]): Map<string, SourceTool> =>
  new Map(tools.map((tool) => [identityOf(tool.target), tool]));

/** The tools behind actions, by identity, whichever tenant could use them. */
export async function findActionTools(
  services: AgentServices,
  accountId: string,
  actions: Action[],
): Promise<Map<string, SourceTool>> {
  const found = await Promise.all([
    findAnyResources(services, accountId, named(actions, 'implementationId')),
    findApplicationTools(services, accountId, named(actions, 'application')),
  ]);
  return byIdentity(found.flat());
}

/** A tenant's tool goes by its key, with a suffix when that key is not its alone. It never shadows an action. */
function offerTenantTools(resources: ResourceTool[], actions: Action[]): OfferedTool[] {
  const taken = new Set([DISCOVERY_TOOL, REFERENCES_TOOL, ...actions.map(nameOf)]);
  const withKey = Map.groupBy(resources, ({ key }) => key);
  return resources.map((tool) => {
    const isShared = taken.has(tool.key) || withKey.get(tool.key)!.length > 1;
    return offer(
      tool,
      {},
      isShared ? `${tool.key}_${sha256(tool.target.implementationId).slice(0, 6)}` : tool.key,
    );
  });
}

/** Every tool that this turn may call. An action whose tool this tenant cannot run now is left out. */
export async function findTurnTools(
  services: AgentServices,
  { accountId, tenantId, filter }: TurnIdentity,
  { actions: all, tenantTools: extensionKeys }: AgentDefinition,
): Promise<OfferedTool[]> {
  const actions = filter.actions ? all.filter((action) => filter.actions!.includes(nameOf(action))) : all;
  const implementationIds = named(actions, 'implementationId');
  const [resources, applicationTools] = await Promise.all([
    findResources(services, { accountId, tenantId, extensionKeys, implementationIds }),
    findApplicationTools(services, accountId, named(actions, 'application')),
  ]);
  const sources = byIdentity([...resources, ...applicationTools]);
  const offeredActions = actions.flatMap((action) => {
    const source = sources.get(identityOf(action));
    return source ? [offer(source, action)] : [];
  });

  // A resource that has an action is offered under that action's policy or not at all.
  const governed = new Set(all.map(identityOf));
  const allowed = filter.tenantTools && new Set(filter.tenantTools);
  const tenantTools = resources.filter(({ extensionKey, target }) => {
    const identity = identityOf(target);
    const isAllowed =
      !allowed || [extensionKey, target.implementationId, identity].some((name) => allowed.has(name));
    return isAllowed && extensionKeys.includes(extensionKey) && !governed.has(identity);
  });
  return [...offeredActions, ...offerTenantTools(tenantTools, all)];
}
