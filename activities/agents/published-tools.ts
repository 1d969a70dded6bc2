import { TenonError } from '../../sdk/contracts/error.ts';
import type { CallResult } from './effects.ts';
import type { SourceTool } from './offered-tool.ts';
import type { AgentServices, CallRequest, Target } from './types.ts';

export interface ResourceTool extends SourceTool {
  extensionKey: string;
  target: Extract<Target, { kind: 'published' }>;
}
export async function findResources(_services: AgentServices, _filter: object): Promise<ResourceTool[]> {
  return [];
}
export async function findAnyResources(
  _services: AgentServices,
  _accountId: string,
  _ids: string[],
): Promise<ResourceTool[]> {
  return [];
}
export async function runResource(_services: AgentServices, _request: CallRequest): Promise<CallResult> {
  throw new TenonError('NOT_FOUND', 'There is no such implementation.');
}
