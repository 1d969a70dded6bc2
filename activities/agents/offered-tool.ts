import type { Action } from '../../sdk/contracts/agent.ts';
import { nameOf } from './definitions.ts';
import { isRecord } from './fields.ts';
import type { Target } from './types.ts';

/** A published resource or an application tool, in the one shape that agents know. */
export interface SourceTool {
  key: string;
  title: string;
  server: string;
  description: string;
  inputSchema: Record<string, unknown>;
  readOnly: boolean;
  target: Target;
}

export interface OfferedTool extends SourceTool {
  name: string;
  sideEffectFree: boolean;
  needsApproval: boolean;
  /** Empty for a tenant's tool. */
  policy: Action;
}

export function offer(tool: SourceTool, policy: Action = {}, name: string = nameOf(policy)): OfferedTool {
  const sideEffectFree = tool.readOnly || policy.sideEffectFree === true;
  return {
    ...tool,
    name,
    title: policy.title ?? tool.title,
    description: policy.description ?? tool.description,
    sideEffectFree,
    needsApproval: policy.approval ? policy.approval === 'always' : !sideEffectFree,
    policy,
  };
}

/** Names a tool whatever its version. An action and the tool behind it have the same identity. */
export function identityOf(
  source: Pick<Action, 'application' | 'tool' | 'implementationId' | 'resource'>,
): string {
  return source.application
    ? `${source.application}:${source.tool}`
    : `${source.implementationId}/${source.resource}`;
}

export function propertiesOf({ inputSchema }: SourceTool): Record<string, unknown> {
  return isRecord(inputSchema.properties) ? inputSchema.properties : {};
}
