import { JsonText } from '../../sdk/contracts/json.ts';
import { createUserConnectLink } from '../implementations/oauth.ts';
import {
  findAnyPublished,
  findPublished,
  type Published,
  type PublishedFilter,
} from '../implementations/published.ts';
import { runPublished } from '../implementations/run.ts';
import type { CallResult } from './effects.ts';
import type { SourceTool } from './offered-tool.ts';
import type { AgentServices, CallRequest, Target } from './types.ts';

type ResourceTarget = Extract<Target, { kind: 'published' }>;

export interface ResourceTool extends SourceTool {
  extensionKey: string;
  target: ResourceTarget;
}

function toTools({ id, extensionKey, version, artifact }: Published): ResourceTool[] {
  return artifact.resources.map(({ key, name, description, inputSchema, readOnly = false }) => ({
    key,
    title: name,
    server: artifact.metadata.name,
    description,
    inputSchema: inputSchema as Record<string, unknown>,
    readOnly,
    extensionKey,
    target: { kind: 'published', implementationId: id, resource: key, version },
  }));
}

export async function findResources(
  services: AgentServices,
  filter: PublishedFilter,
): Promise<ResourceTool[]> {
  return (await findPublished(services, filter)).flatMap(toTools);
}

export async function findAnyResources(
  services: AgentServices,
  accountId: string,
  ids: string[],
): Promise<ResourceTool[]> {
  return (await findAnyPublished(services, accountId, ids)).flatMap(toTools);
}

export async function runResource(services: AgentServices, request: CallRequest): Promise<CallResult> {
  const { turn, secrets, call, context } = request;
  const { implementationId, resource, version } = call.target as ResourceTarget;
  const saved = await runPublished(services, {
    accountId: turn.accountId,
    tenantId: turn.tenantId,
    userHash: turn.userHash ?? undefined,
    implementationId,
    resource,
    version,
    input: new JsonText(call.arguments),
    mode: 'agent',
    idempotencyKey: context.idempotencyKey,
    parentId: context.responseId,
    delegatedToken: secrets.delegatedToken,
    sideEffectFree: call.sideEffectFree,
    signal: context.signal,
  });
  const result = saved.verdict;
  if (result.ok) return result;
  const { error } = result;
  const flow = error.details?.connection;
  if (flow?.per !== 'user' || !turn.userHash) return { ok: false, error };
  const { accountId, tenantId, userHash } = turn;
  const target = { accountId, tenantId, userHash, implementationId, key: flow.key };
  const { label, url, expiresAt } = await createUserConnectLink(services, target);
  return {
    ok: false,
    error,
    connectLink: { label, url, reconnect: flow.reconnect, expires_at: expiresAt },
    addendum: `The user is shown a link to connect ${label} with your answer. Ask them to use it, and then to tell you.`,
  };
}
