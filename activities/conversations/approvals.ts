import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { turnLimits } from '../../sdk/contracts/limits.ts';
import type { EventBody, McpApprovalRequest } from '../../sdk/contracts/responses.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { toServerTool } from './call-items.ts';
import { itemIdOf, responseIdOf } from './ids.ts';
import { declined, type ReadInput } from './input.ts';
import { added, done } from './item-events.ts';
import { nowInSeconds } from './response.ts';
import { openJson, sealJson } from './sealing.ts';
import type { HeldCall, Turn, TurnRequest, TurnServices } from './types.ts';

interface Requests {
  events: EventBody[];
  rows: { id: string; call: string; expires: number }[];
}

/** Adds an item for each call that waits for the user, and gives the rows to store with the turn's end. */
export function requestApprovals({ vault }: TurnServices, { id: responseId, state }: Turn): Requests {
  const requests: Requests = { events: [], rows: [] };
  const expires = nowInSeconds() + turnLimits.approvalSeconds;
  for (const { reason, callId, call } of state.awaitingApproval) {
    const index = state.nextIndex++;
    const id = itemIdOf('mcp_approval_request', responseId, index);
    const item: McpApprovalRequest = {
      type: 'mcp_approval_request',
      id,
      ...toServerTool(call),
      reason,
      expires_at: expires,
    };
    state.entries.findLast((entry) => entry.type === 'tool_call' && entry.callId === callId)!.itemId = id;
    state.output.push(item);
    requests.events.push(added(index, item), done(index, item));
    requests.rows.push({ id, call: sealJson(vault, id, 'approval', { callId, call }), expires });
  }
  return requests;
}

function unavailable(id: string): TenonError {
  return new TenonError(
    'APPROVAL_UNAVAILABLE',
    `"${id}" is not waiting for an answer here. It has expired, was answered or passed over, or is in another conversation.`,
  );
}

function spend(
  transaction: Database,
  { turn: owner }: TurnRequest,
  id: string,
): Promise<{ call: string } | undefined> {
  return transaction
    .deleteFrom('approvals')
    .using('conversations')
    .whereRef('conversations.id', '=', 'approvals.conversationId')
    .where('approvals.id', '=', id)
    .where('expiresAt', '>', sql<Date>`now()`)
    .where('accountId', '=', owner.accountId)
    .where('tenantId', '=', owner.tenantId)
    .where('userHash', 'is not distinct from', owner.userHash)
    .where('agentId', '=', owner.agentId)
    .returning('call')
    .executeTakeFirst();
}

/** Uses up each answered approval, in the transaction that starts the turn, and adds what follows to the request. */
export async function spendApprovals(
  { vault }: TurnServices,
  transaction: Database,
  caller: Caller,
  request: TurnRequest,
  { answers, requested }: ReadInput,
): Promise<void> {
  for (const answer of answers) {
    const id = answer.approval_request_id;
    const isInHistory = requested.has(id) || responseIdOf(id) === request.parent?.id;
    const spent = isInHistory && (await spend(transaction, request, id));
    if (!spent) throw unavailable(id);
    const { call, callId: storedCallId } = await openJson<HeldCall>(vault, id, 'approval', spent.call);
    const callId = requested.get(id) ?? storedCallId;
    if (answer.approve) request.approved.push({ approvalId: id, callId, call });
    else request.input.push(declined(callId, answer));
    await audit(transaction, caller, {
      action: answer.approve ? 'approval.granted' : 'approval.declined',
      subjectId: id,
      tenantId: request.turn.tenantId,
      userHash: request.turn.userHash,
      details: {
        agentId: request.turn.agentId,
        conversationId: request.conversationId,
        tool: call.name,
        target: call.target,
      },
    });
  }
}
