import { sql, type RawBuilder, type Selectable } from 'kysely';
import type { Tables } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Conversation, ConversationTurn } from '../../sdk/contracts/operations/conversations.ts';
import type { AgentResponse, TurnInput } from '../../sdk/contracts/responses.ts';
import type { Caller } from '../accounts/caller.ts';
import { admit } from '../agents/admission.ts';
import { userHashOf } from '../agents/identity.ts';
import type { Claims } from '../agents/types.ts';
import { auditRead } from './audit-reads.ts';
import { noSuchResponse } from './event-log.ts';
import { stopTurn } from './finish.ts';
import { noSuchConversation } from './position.ts';
import { readResponse, shownTo, visibleTo } from './read.ts';
import type { TurnServices } from './types.ts';

const columns = ['id', 'agentId', 'tenantId', 'email', 'title', 'createdAt', 'updatedAt'] as const;
type Row = Pick<Selectable<Tables['conversations']>, (typeof columns)[number]>;

function toConversation(row: Row): Conversation {
  return { ...row, createdAt: row.createdAt.toISOString(), updatedAt: row.updatedAt.toISOString() };
}

async function findConversation({ db }: TurnServices, caller: Caller, id: string): Promise<Conversation> {
  const row = await db
    .selectFrom('conversations')
    .select(columns)
    .where('id', '=', id)
    .where('stored', '=', true)
    .where(visibleTo(caller))
    .executeTakeFirstOrThrow(noSuchConversation);
  return toConversation(row);
}

export async function createConversation(
  services: TurnServices,
  caller: Caller,
  { title, ...claims }: Input<'conversations/create'>,
  { header }: Pick<Claims, 'header'>,
): Promise<Output<'conversations/create'>> {
  const { accountId, tenantId, userHash, email, agentId } = (
    await admit(services, caller, { ...claims, header })
  ).turn;
  const row = await services.db
    .insertInto('conversations')
    .values({ id: newId('conv'), accountId, tenantId, userHash, email, agentId, title })
    .returning(columns)
    .executeTakeFirstOrThrow();
  return toConversation(row);
}

function readCursor(cursor: string, shape: RegExp): string[] {
  const parts = shape.exec(cursor);
  if (!parts) throw new TenonError('INVALID_REQUEST', 'cursor: Use the "nextCursor" of the page before.');
  return parts.slice(1);
}

/** Conversations are listed by when they were last active, so a cursor holds that time and an id. */
export function cursorOf({ updatedAt, id }: { updatedAt: Date | string; id: string }): string {
  return `${new Date(updatedAt).getTime()}.${id}`;
}

export function activeBefore(cursor: string): RawBuilder<boolean> {
  const [time, id] = readCursor(cursor, /^(\d{1,14})\.(\w+)$/);
  return sql`(updated_at, id) < (${new Date(Number(time))}, ${id})`;
}

export async function listConversations(
  services: TurnServices,
  caller: Caller,
  { agentId, tenantId, userId, feedback, cursor, limit }: Input<'conversations/list'>,
): Promise<Output<'conversations/list'>> {
  let query = services.db
    .selectFrom('conversations')
    .select(columns)
    .where(visibleTo(caller))
    .where('stored', '=', true);
  if (agentId) query = query.where('agentId', '=', agentId);
  if (tenantId) query = query.where('tenantId', '=', tenantId);
  if (userId) {
    if (!tenantId) throw new TenonError('INVALID_REQUEST', 'userId: Name the user\'s "tenantId" too.');
    query = query.where('userHash', '=', userHashOf(services, caller.accountId, tenantId, userId));
  }
  if (feedback) {
    query = query.where(
      'id',
      'in',
      services.db.selectFrom('responses').select('conversationId').where('feedback', '=', feedback),
    );
  }
  if (cursor) query = query.where(activeBefore(cursor));
  const rows = await query
    .orderBy('updatedAt', 'desc')
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(toConversation),
    nextCursor: last ? cursorOf(last) : null,
  };
}

export async function getConversation(
  services: TurnServices,
  caller: Caller,
  { conversationId, cursor, limit }: Input<'conversations/get'>,
): Promise<Output<'conversations/get'>> {
  const conversation = await findConversation(services, caller, conversationId);
  await auditRead(services.db, caller, { conversationId, tenantId: conversation.tenantId });
  const rows = await services.db
    .selectFrom('responses')
    .select(['id', 'position', 'input', 'result', 'feedback', 'feedbackComment'])
    .where('conversationId', '=', conversationId)
    .where('stored', '=', true)
    .$if(!!cursor, (query) => query.where('position', '<', Number(readCursor(cursor!, /^(\d{1,9})$/)[0])))
    .orderBy('position', 'desc')
    .limit(limit + 1)
    .execute();
  const turns: ConversationTurn[] = [];
  for (const { id, input, result, feedback, feedbackComment } of rows.slice(0, limit).toReversed()) {
    const response = result ? parseJson<AgentResponse>(result) : await readResponse(services, id);
    if (!response) throw noSuchConversation();
    turns.push({
      input: parseJson<TurnInput[]>(input!),
      response: shownTo(caller, response),
      feedback,
      feedbackComment,
    });
  }
  return {
    ...conversation,
    turns,
    nextCursor: rows.length > limit ? String(rows[limit - 1]!.position) : null,
  };
}

export async function deleteConversation(
  services: TurnServices,
  caller: Caller,
  { conversationId }: Input<'conversations/delete'>,
): Promise<Output<'conversations/delete'>> {
  const { db } = services;
  await findConversation(services, caller, conversationId);
  const running = await db
    .selectFrom('responses')
    .select('id')
    .where('conversationId', '=', conversationId)
    .where('completedAt', 'is', null)
    .executeTakeFirst();
  if (running) await stopTurn(services, running.id, { status: 'cancelled' });
  await db.deleteFrom('conversations').where('id', '=', conversationId).execute();
  return { ok: true };
}

export async function rateResponse(
  { db }: TurnServices,
  caller: Caller,
  { responseId, feedback, comment }: Input<'conversations/feedback'>,
): Promise<Output<'conversations/feedback'>> {
  await db
    .updateTable('responses')
    .set({ feedback, feedbackComment: (feedback && comment?.replaceAll('\0', '')) || null })
    .where('id', '=', responseId)
    .where('stored', '=', true)
    .where(visibleTo(caller))
    .returning('id')
    .executeTakeFirstOrThrow(noSuchResponse);
  return { ok: true };
}
