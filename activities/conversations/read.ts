import { sql, type Expression, type SqlBool } from 'kysely';
import { watch } from '../../infra/database/watch.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { AgentResponse } from '../../sdk/contracts/responses.ts';
import type { Caller } from '../accounts/caller.ts';
import { auditRead } from './audit-reads.ts';
import { noSuchResponse, readEvents, RECHECK_MS } from './event-log.ts';
import { halfWritten, replayItems } from './item-events.ts';
import { toResponse } from './response.ts';
import { unpackOutput } from './sealing.ts';
import { endTopic, readTurn } from './turn-store.ts';
import type { TurnServices } from './types.ts';
import { responseForUser } from './user-limits.ts';

/** The rows of `conversations` or `responses` that a caller may see: its account's, its tenant's, or a user's own. */
export function visibleTo({ kind, accountId, tenantId, scope }: Caller): Expression<SqlBool> {
  const conditions = [sql`account_id = ${accountId}`];
  if (tenantId) conditions.push(sql`tenant_id = ${tenantId}`);
  if (kind === 'user-token') conditions.push(sql`user_hash = ${scope.userHash}`);
  if (scope.agentId) conditions.push(sql`agent_id = ${scope.agentId}`);
  return sql<SqlBool>`${sql.join(conditions, sql` and `)}`;
}

export function shownTo(caller: Caller, response: AgentResponse): AgentResponse {
  return caller.kind === 'user-token' ? responseForUser(response) : response;
}

/** One that is not stored can be followed and cancelled only while it runs. */
export async function requireResponse({ db }: TurnServices, caller: Caller, id: string): Promise<void> {
  const row = await db
    .selectFrom('responses')
    .select(['conversationId', 'tenantId'])
    .where('id', '=', id)
    .where(visibleTo(caller))
    .where(sql<boolean>`(stored or completed_at is null)`)
    .executeTakeFirst();
  if (!row) throw noSuchResponse();
  await auditRead(db, caller, row);
}

const READ_RESULT = 'select stored, result, completed_at is not null as ended from responses where id = $1';

/** Undefined while the turn runs, and null once the result is gone. */
async function readResult(
  { prepared, vault }: TurnServices,
  id: string,
): Promise<AgentResponse | null | undefined> {
  const [row] = await prepared<{ stored: boolean; result: string | null; ended: boolean }>(READ_RESULT, [id]);
  if (row && !row.ended) return undefined;
  return row?.result
    ? parseJson<AgentResponse>(await unpackOutput(vault, { id, stored: row.stored }, row.result))
    : null;
}

/** The response as it stands, with the text written so far. */
export async function readResponse(services: TurnServices, id: string): Promise<AgentResponse | null> {
  const turn = await readTurn(services, id);
  if ('ended' in turn) return (await readResult(services, id)) ?? null;
  const items = replayItems(await readEvents(services, id));
  const shown = new Set(
    [...turn.state.output, ...halfWritten(items).map(([, item]) => item)].map((item) => item.id),
  );
  return { ...toResponse(turn), output: items.filter((item) => shown.has(item.id)) };
}

export async function waitForResponse(
  services: TurnServices,
  id: string,
  signal: AbortSignal,
): Promise<AgentResponse> {
  const read = (): ReturnType<typeof readResult> => readResult(services, id);
  const response = await watch(services.notifications, endTopic(id), read, {
    signal,
    intervalMs: RECHECK_MS,
  });
  if (!response) throw noSuchResponse();
  return response;
}
