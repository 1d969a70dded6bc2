import { LRUCache } from 'lru-cache';
import type { Platform } from '../../infra/platform.ts';
import type { Action, AgentDefinition } from '../../sdk/contracts/agent.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';

const CACHED_CHARACTERS = 32 * 1024 * 1024;

// A revision never changes, so no process needs to be told to forget one.
const definitions = new LRUCache<string, AgentDefinition>({ maxSize: CACHED_CHARACTERS });

export function noSuchAgent(agentId: string): TenonError {
  return new TenonError('NOT_FOUND', `There is no agent "${agentId}".`);
}

export async function readDefinition(
  { prepared }: Platform,
  { agentId, revisionId }: { agentId: string; revisionId: string },
): Promise<AgentDefinition> {
  const cached = definitions.get(revisionId);
  if (cached) return cached;
  const [row] = await prepared<{ definition: string }>(
    'select definition from agent_revisions where id = $1',
    [revisionId],
  );
  if (!row) throw noSuchAgent(agentId);
  const definition = parseJson<AgentDefinition>(row.definition);
  definitions.set(revisionId, definition, { size: row.definition.length });
  return definition;
}

export function nameOf(action: Action): string {
  return action.name ?? action.tool ?? action.resource!;
}
