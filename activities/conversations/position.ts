import { newId } from '../../infra/ids.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { ResponseRequest } from '../../sdk/contracts/response-request.ts';
import type { Memory, TurnIdentity } from '../agents/types.ts';
import type { Entry, TurnRequest, TurnServices } from './types.ts';

/** Where a new turn goes. */
export interface Position {
  conversationId: string;
  isNew: boolean;
  position: number;
  memory: Memory | null;
  parent: TurnRequest['parent'];
  /** The parent's own part of the history. */
  parentEntries(): Entry[];
}

interface PositionRow {
  id: string;
  agentId: string;
  memory: string | null;
  position: number | null;
  runningId: string | null;
  parentId: string | null;
  historyEnd: number;
  transcript: string | null;
}

const FIND_POSITION = `
  select c.id, c.agent_id as "agentId", c.memory, latest.position,
    case when latest.completed_at is null then latest.id end as "runningId",
    parent.id as "parentId", parent.history_end as "historyEnd", parent.transcript
  from conversations c
  left join lateral (
    select id, position, completed_at from responses where conversation_id = c.id order by position desc limit 1
  ) latest on true
  left join lateral (
    select id, history_end, transcript from responses
    where conversation_id = c.id and stored and id = coalesce($5, id) order by position desc limit 1
  ) parent on true
  where c.id = coalesce($4, (select conversation_id from responses where id = $5))
    and c.stored and c.account_id = $1 and c.tenant_id = $2 and c.user_hash is not distinct from $3`;

export function noSuchConversation(): TenonError {
  return new TenonError('NOT_FOUND', 'There is no such conversation.');
}

export function conversationBusy(conversationId: string, responseId?: string): TenonError {
  const message = 'This conversation has a turn in progress. Wait for it, or cancel it.';
  return new TenonError('CONVERSATION_BUSY', message, { conversationId, responseId, retryAfter: 1 });
}

/** Finds what a request continues. Only the same tenant and user can continue a conversation. */
export async function findPosition(
  { prepared }: TurnServices,
  owner: TurnIdentity,
  body: ResponseRequest,
): Promise<Position> {
  const conversationId = body.conversation_id ?? body.conversation;
  const previousId = body.previous_response_id;
  if (!conversationId && !previousId) {
    return {
      conversationId: newId('conv'),
      isNew: true,
      position: 0,
      memory: null,
      parent: null,
      parentEntries: () => [],
    };
  }
  const values = [owner.accountId, owner.tenantId, owner.userHash, conversationId, previousId];
  const [row] = await prepared<PositionRow>(FIND_POSITION, values);
  if (conversationId && !row) throw noSuchConversation();
  if (!row || (previousId && !row.parentId)) {
    throw new TenonError(
      'previous_response_not_found',
      `There is no stored response "${previousId}" to continue.`,
    );
  }
  if (row.agentId !== owner.agentId)
    throw new TenonError('INVALID_REQUEST', 'This conversation is with another agent.');
  if (row.runningId) throw conversationBusy(row.id, row.runningId);
  return {
    conversationId: row.id,
    isNew: false,
    position: (row.position ?? -1) + 1,
    memory: parseJson<Memory | null>(row.memory ?? 'null'),
    parent: row.parentId ? { id: row.parentId, historyEnd: row.historyEnd } : null,
    parentEntries: () => parseJson<Entry[]>(row.transcript ?? '[]'),
  };
}
