import { TenonError } from '../../sdk/contracts/error.ts';
import type { CallResult } from './effects.ts';
import type { SourceTool } from './offered-tool.ts';
import type { AgentServices, CallRequest } from './types.ts';

export async function findApplicationTools(
  _services: AgentServices,
  _accountId: string,
  _names: string[],
): Promise<SourceTool[]> {
  return [];
}
export async function prepareApplicationTool(
  _services: AgentServices,
  _request: CallRequest,
): Promise<string> {
  throw new TenonError('NOT_FOUND', 'There is no such application.');
}
export async function readApplicationTool(_services: AgentServices, _id: string): Promise<CallResult> {
  throw new TenonError('NOT_FOUND', 'There is no such call.');
}
