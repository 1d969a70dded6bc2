import { sha256 } from '../../infra/ids.ts';
import {
  DISCOVERY_TOOL,
  REFERENCES_TOOL,
  type Action,
  type AgentDefinition,
} from '../../sdk/contracts/agent.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { canonicalJson, type Json } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import type { Review } from '../../sdk/contracts/operations/agents.ts';
import { findActionTools } from './catalogue.ts';
import { nameOf } from './definitions.ts';
import { identityOf, offer, propertiesOf, type OfferedTool } from './offered-tool.ts';
import type { AgentServices } from './types.ts';

type Fault = [field: string, code: string, message: string];

const hasRepeats = (values: string[]): boolean => new Set(values).size < values.length;

function* policyFaults(tool: OfferedTool): Generator<Fault> {
  const { stickyInputs = [], hostSearch } = tool.policy;
  const mapped = hostSearch?.controls.map(({ input }) => input) ?? [];
  for (const [field, inputs] of Object.entries({ stickyInputs, hostSearch: mapped })) {
    for (const input of inputs.filter((name) => !Object.hasOwn(propertiesOf(tool), name))) {
      yield [field, 'unknown_input', `The tool declares no input "${input}"`];
    }
    if (inputs.length > 0 && !tool.sideEffectFree) {
      yield [field, 'side_effects', 'This is only for a tool that is read-only or sideEffectFree'];
    }
  }
  if (hasRepeats(mapped) || hasRepeats(hostSearch?.controls.map(({ control }) => control) ?? [])) {
    yield ['hostSearch', 'duplicate', 'Map each input and each control once'];
  }
}

function* actionFaults(action: Action, tool: OfferedTool | undefined, taken: Set<string>): Generator<Fault> {
  const name = nameOf(action);
  if (name === DISCOVERY_TOOL || name === REFERENCES_TOOL)
    yield ['name', 'reserved', `"${name}" is reserved`];
  if (taken.has(name))
    yield ['name', 'duplicate', `Another action is called "${name}". Give this one a name`];
  taken.add(name);
  if (tool) yield* policyFaults(tool);
  else if (action.application) {
    yield ['tool', 'not_found', `No application "${action.application}" has a tool "${action.tool}"`];
  } else
    yield ['resource', 'not_found', `"${action.implementationId}" has no published "${action.resource}"`];
}

async function extensionIssues({ db }: AgentServices, accountId: string, keys: string[]): Promise<Issue[]> {
  if (keys.length === 0) return [];
  const found = await db
    .selectFrom('extensions')
    .select('key')
    .where('accountId', '=', accountId)
    .where('key', 'in', keys)
    .execute();
  return keys.flatMap((key, index) =>
    found.some((row) => row.key === key)
      ? []
      : [{ path: `tenantTools[${index}]`, code: 'not_found', message: `There is no extension "${key}"` }],
  );
}

function toReviewed(tool: OfferedTool): Review['actions'][number] {
  const { name, title, server, description, inputSchema, sideEffectFree, needsApproval, policy } = tool;
  const fingerprint = sha256(canonicalJson({ policy, description, inputSchema, sideEffectFree }));
  const reviewed = { name, title, server, description, sideEffectFree, needsApproval, fingerprint };
  return { ...reviewed, inputSchema: inputSchema as Json };
}

/** Puts a definition beside the tools that it names, as they are now. */
export async function reviewDefinition(
  services: AgentServices,
  accountId: string,
  definition: AgentDefinition,
): Promise<Review> {
  const sources = await findActionTools(services, accountId, definition.actions);
  const issues = await extensionIssues(services, accountId, definition.tenantTools);
  const taken = new Set<string>();
  const actions = definition.actions.flatMap((action, index) => {
    const source = sources.get(identityOf(action));
    const tool = source && offer(source, action);
    for (const [field, code, message] of actionFaults(action, tool, taken)) {
      issues.push({ path: `actions[${index}].${field}`, code, message });
    }
    return tool ? [toReviewed(tool)] : [];
  });
  const fingerprint = sha256(
    canonicalJson([actions.map((action) => action.fingerprint), definition.tenantTools]),
  );
  return { fingerprint, actions, issues: issues.slice(0, limits.issues) };
}
