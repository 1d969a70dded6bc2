import type { Action } from '../../sdk/contracts/agent.ts';
import { requestErrorStatus, type RequestErrorCode } from '../../sdk/contracts/error-codes.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { prepareApplicationTool, readApplicationTool } from './application-tools.ts';
import { nameOf, readDefinition } from './definitions.ts';
import { toOutcome, type CallResult } from './effects.ts';
import { identityOf } from './offered-tool.ts';
import { runResource } from './published-tools.ts';
import type {
  AgentServices,
  CallContext,
  PlannedCall,
  ToolOutcome,
  TurnIdentity,
  TurnSecrets,
} from './types.ts';

async function conclude(
  services: AgentServices,
  turn: TurnIdentity,
  call: PlannedCall,
  result: CallResult,
): Promise<ToolOutcome> {
  const { actions } = await readDefinition(services, turn);
  const isOwn = (action: Action): boolean =>
    nameOf(action) === call.name && identityOf(action) === identityOf(call.target);
  return toOutcome(call, actions.find(isOwn) ?? {}, result);
}

/** A refusal is the call's result. Overload and faults of Tenon's own are thrown, so that the activity is tried again. */
function toRefusal(error: unknown): CallResult {
  if (!(error instanceof TenonError) || error.retryAfter !== undefined) throw error;
  if (requestErrorStatus[error.code as RequestErrorCode] >= 500) throw error;
  return { ok: false, error };
}

/** Runs a published resource. A repeat with the same key gets the first result. */
export async function runCall(
  services: AgentServices,
  turn: TurnIdentity,
  secrets: TurnSecrets,
  call: PlannedCall,
  context: CallContext,
): Promise<ToolOutcome> {
  return conclude(
    services,
    turn,
    call,
    await runResource(services, { turn, secrets, call, context }).catch(toRefusal),
  );
}

/** Records a call of an application tool. Run the workflow `applicationCall(id)`, and then `readCall`. */
export function prepareCall(
  services: AgentServices,
  turn: TurnIdentity,
  secrets: TurnSecrets,
  call: PlannedCall,
  context: CallContext,
): Promise<{ id: string } | { outcome: ToolOutcome }> {
  return prepareApplicationTool(services, { turn, secrets, call, context }).then(
    (id) => ({ id }),
    async (error: unknown) => ({ outcome: await conclude(services, turn, call, toRefusal(error)) }),
  );
}

export async function readCall(
  services: AgentServices,
  turn: TurnIdentity,
  call: PlannedCall,
  id: string,
): Promise<ToolOutcome> {
  return conclude(services, turn, call, await readApplicationTool(services, id));
}
