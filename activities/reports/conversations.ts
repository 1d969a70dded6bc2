import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { toPage } from '../../infra/database/page.ts';
import type { Platform } from '../../infra/platform.ts';
import { inSlices } from '../../infra/slices.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { ConversationSummary } from '../../sdk/contracts/operations/support.ts';
import type { Caller } from '../accounts/caller.ts';
import { userHashOf } from '../agents/identity.ts';
import { activeBefore, cursorOf } from '../conversations/conversations.ts';
import type { Vault } from '../vault/vault.ts';
import { findCalls } from './calls.ts';
import { allOf, type Condition } from './conditions.ts';

type SearchServices = Platform & { vault: Vault };

const FOUND = 25;

const turnConditions = {
  failure: sql`status = 'failed'`,
  up: sql`feedback = 'up'`,
  down: sql`feedback = 'down'`,
};

export async function findConversations(
  db: Database,
  accountId: string,
  conditions: Condition[],
  limit: number,
): Promise<ConversationSummary[]> {
  const { rows } = await sql<Omit<ConversationSummary, 'updatedAt'> & { updatedAt: Date }>`
    select id, tenant_id, agent_id, user_hash is not null as has_user, email, updated_at, counted.*
    from (
      select * from conversations where account_id = ${accountId} and ${allOf(conditions)}
      order by updated_at desc, id desc limit ${limit}
    ) found, lateral (
      select count(*) as turns, coalesce(sum(input_tokens + output_tokens), 0) as tokens,
        count(*) filter (where ${turnConditions.failure}) as failed_turns,
        count(*) filter (where ${turnConditions.up}) as helpful,
        count(*) filter (where ${turnConditions.down}) as unhelpful
      from responses where conversation_id = found.id
    ) counted
    order by updated_at desc, id desc`.execute(db);
  return rows.map((row) => ({ ...row, updatedAt: row.updatedAt.toISOString() }));
}

/** Tenon keeps a user's id only as a hash that differs by tenant, so an id is hashed for each of them. */
async function userHashesOf(
  { db, vault }: SearchServices,
  accountId: string,
  search: string,
  tenantId?: string,
): Promise<string[]> {
  const tenants = tenantId
    ? [{ id: tenantId }]
    : await db.selectFrom('tenants').select('id').where('accountId', '=', accountId).execute();
  const byEmail = await db
    .selectFrom('conversations')
    .select('userHash')
    .distinct()
    .where('accountId', '=', accountId)
    .where('email', '=', search.normalize('NFC').toLowerCase())
    .execute();
  const hashes = byEmail.flatMap(({ userHash }) => userHash ?? []);
  for await (const { id } of inSlices(tenants)) hashes.push(userHashOf({ vault }, accountId, id, search));
  return hashes;
}

/** The response that an id of a response, a call or one of a response's items leads to. */
async function responseIdFor(db: Database, accountId: string, search: string): Promise<string | null> {
  const [, prefix, digits] = /^(resp|call|msg|mcp|mcpr)_([0-9a-f]{32})(?:_\d+)?$/.exec(search) ?? [];
  if (prefix !== 'call') return digits ? `resp_${digits}` : null;
  const call = await db
    .selectFrom('calls')
    .select('parentId')
    .where('accountId', '=', accountId)
    .where('id', '=', search)
    .executeTakeFirst();
  return call?.parentId ?? null;
}

interface Sought {
  responseId: string | null;
  conversations: Condition;
  calls: Condition;
}

async function interpret(
  services: SearchServices,
  accountId: string,
  search: string,
  tenantId?: string,
): Promise<Sought> {
  const responseId = await responseIdFor(services.db, accountId, search);
  if (responseId) {
    return {
      responseId,
      conversations: sql`id = (select conversation_id from responses where id = ${responseId})`,
      calls: sql`parent_id = ${responseId}`,
    };
  }
  const hashes = await userHashesOf(services, accountId, search, tenantId);
  // As a list that the planner cannot see into: with thousands of values, it would rather walk the whole table in order.
  const matching = (table: string): Condition =>
    sql`id = any(array(select id from ${sql.table(table)} where id = ${search} union all select id from ${sql.table(table)} where user_hash = any(${hashes})))`;
  return { responseId, conversations: matching('conversations'), calls: matching('calls') };
}

export async function searchForSupport(
  services: SearchServices,
  { accountId }: Caller,
  { search }: Input<'support/search'>,
): Promise<Output<'support/search'>> {
  const sought = await interpret(services, accountId, search.trim());
  const [conversations, calls] = await Promise.all([
    findConversations(services.db, accountId, [sought.conversations], FOUND),
    findCalls(services.db, accountId, [sought.calls], FOUND),
  ]);
  return { conversations, calls, responseId: conversations.length > 0 ? sought.responseId : null };
}

export async function listAllConversations(
  services: SearchServices,
  { accountId }: Caller,
  input: Input<'support/conversations'>,
): Promise<Output<'support/conversations'>> {
  const { tenantId, agentId, search, having, cursor, limit } = input;
  const conditions = [
    tenantId && sql`tenant_id = ${tenantId}`,
    agentId && sql`agent_id = ${agentId}`,
    search && (await interpret(services, accountId, search, tenantId)).conversations,
    having &&
      sql`exists (select from responses where conversation_id = conversations.id and ${turnConditions[having]})`,
    cursor && activeBefore(cursor),
  ];
  const { items, nextCursor } = toPage(
    await findConversations(services.db, accountId, conditions, limit + 1),
    limit,
    (row) => row,
  );
  return { items, nextCursor: nextCursor && cursorOf(items.at(-1)!) };
}
