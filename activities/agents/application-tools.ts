import { JsonText, stringifyJson } from '../../sdk/contracts/json.ts';
import { prepareApplicationCall, readApplicationResult } from '../applications/calls.ts';
import { findApplications } from '../applications/catalogue.ts';
import type { CallResult } from './effects.ts';
import type { SourceTool } from './offered-tool.ts';
import type { AgentServices, CallRequest, Target } from './types.ts';

export async function findApplicationTools(
  services: AgentServices,
  accountId: string,
  names: string[],
): Promise<SourceTool[]> {
  const applications = await findApplications(services, accountId, names);
  return applications.flatMap(({ name: application, tools }) =>
    tools.map(({ name, description, inputSchema, revision }) => ({
      key: name,
      title: name,
      server: application,
      description,
      inputSchema,
      readOnly: false,
      target: { kind: 'application' as const, application, tool: name, revision },
    })),
  );
}

export function prepareApplicationTool(
  services: AgentServices,
  { turn, secrets, call, context }: CallRequest,
): Promise<string> {
  const { application, tool, revision } = call.target as Extract<Target, { kind: 'application' }>;
  return prepareApplicationCall(services, {
    accountId: turn.accountId,
    tenantId: turn.tenantId,
    userHash: turn.userHash ?? undefined,
    user: secrets.user,
    conversationId: context.conversationId,
    responseId: context.responseId,
    idempotencyKey: context.idempotencyKey,
    application,
    tool,
    revision,
    input: new JsonText(call.arguments),
    sideEffectFree: call.sideEffectFree,
  });
}

/** What the tool reported along the way comes after its result, so that it is the first to be cut. */
export async function readApplicationTool(services: AgentServices, id: string): Promise<CallResult> {
  const { emitted, ...result } = await readApplicationResult(services, id);
  if (emitted.length === 0) return result;
  return { ...result, addendum: `Before it ended, the tool reported: ${stringifyJson(emitted)}` };
}
