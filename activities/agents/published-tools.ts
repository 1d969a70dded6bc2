import { JsonText, stringifyJson } from '../../sdk/contracts/json.ts';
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
  const result = saved.parse();
  if (result.ok) return { ok: true, output: new JsonText(stringifyJson(result.output)) };
  return { ok: false, error: result.error };
}
