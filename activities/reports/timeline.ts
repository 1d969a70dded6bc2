import { sql, type Selectable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Turn } from '../../sdk/contracts/operations/support.ts';
import type { AgentResponse, TurnInput } from '../../sdk/contracts/responses.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { dedupeKeyOf } from '../calls/call.ts';
import { callKeyOf, indexOfItem } from '../conversations/ids.ts';
import type { Entry } from '../conversations/types.ts';
import { actorName } from './audit-log.ts';
import { findCallsOfTurn } from './calls.ts';
import { findConversations } from './conversations.ts';
import { toSteps, type Evidence } from './steps.ts';

type Response = Selectable<Tables['responses']>;

const TURNS = 25;

/** By approval: the key that passed the answer on, or null if the user's own token did. */
async function findApprovers(
  db: Database,
  { accountId, tenantId }: Response,
  input: TurnInput[],
): Promise<Evidence['approvers']> {
  const ids = input.flatMap((item) =>
    item.type === 'mcp_approval_response' ? item.approval_request_id : [],
  );
  if (ids.length === 0) return new Map();
  const rows = await db
    .selectFrom('auditRecords')
    .select(['subjectId', 'actorKind', 'actorId', actorName.as('name')])
    .where('accountId', '=', accountId)
    .where('tenantId', '=', tenantId)
    .where('subjectId', 'in', ids)
    .execute();
  return new Map(
    rows.map(({ subjectId, actorKind, actorId, name }) => [
      subjectId,
      actorKind === 'user-token' ? null : (name ?? actorId),
    ]),
  );
}

async function toTurn({ db, settings, temporal }: Platform, response: Response): Promise<Turn> {
  const { id, accountId, tenantId, userHash, stored, createdAt, completedAt } = response;
  const result = stored && response.result ? parseJson<AgentResponse>(response.result) : undefined;
  const input = parseJson<TurnInput[]>((stored && response.input) || '[]');
  const keys = await db
    .selectFrom('calls')
    .select(['id', 'dedupeKey', 'mode'])
    .where('parentId', '=', id)
    .execute();
  const steps = toSteps({
    input,
    output: result?.output ?? [],
    entries: parseJson<Entry[]>(response.transcript ?? '[]'),
    calls: await findCallsOfTurn(db, accountId, id),
    approvers: await findApprovers(db, response, input),
    callIdOf(itemId) {
      const asked = {
        accountId,
        tenantId,
        userHash: userHash ?? undefined,
        idempotencyKey: callKeyOf(id, indexOfItem(itemId)),
      };
      return keys.find(({ mode, dedupeKey }) => dedupeKey === dedupeKeyOf({ ...asked, mode }))?.id;
    },
  });
  const { position, status, revision, inputTokens, outputTokens, errorCode, feedback } = response;
  const ui = settings.TENON_TEMPORAL_UI_URL;
  return {
    position: position + 1,
    id,
    status,
    revision,
    stored,
    steps,
    inputTokens,
    outputTokens,
    error: errorCode && { code: errorCode, message: result?.error?.message ?? '' },
    feedback: feedback && { rating: feedback, comment: response.feedbackComment },
    createdAt: createdAt.toISOString(),
    durationMs: completedAt && completedAt.getTime() - createdAt.getTime(),
    workflowUrl: ui
      ? `${ui}/namespaces/${encodeURIComponent(temporal.options.namespace)}/workflows/${id}`
      : null,
  };
}

export async function readTimeline(
  platform: Platform,
  caller: Caller,
  { id, responseId }: Input<'support/timeline'>,
): Promise<Output<'support/timeline'>> {
  const { db } = platform;
  const [conversation] = await findConversations(db, caller.accountId, [sql`id = ${id}`], 1);
  if (!conversation) throw new TenonError('NOT_FOUND', 'There is no such conversation.');
  await audit(db, caller, { action: 'conversation.read', subjectId: id, tenantId: conversation.tenantId });

  const ofConversation = db.selectFrom('responses').where('conversationId', '=', id).orderBy('position');
  const ids = (await ofConversation.select('id').execute()).map((row) => row.id);
  const sought = responseId && ids.includes(responseId) ? ids.indexOf(responseId) : ids.length;
  const start = Math.max(0, Math.min(sought - Math.floor(TURNS / 2), ids.length - TURNS));
  const turns: Turn[] = [];
  for (const response of await ofConversation.selectAll().offset(start).limit(TURNS).execute())
    turns.push(await toTurn(platform, response));
  const titled = await db.selectFrom('conversations').select('title').where('id', '=', id).executeTakeFirst();
  return {
    title: titled?.title ?? null,
    conversation,
    turns,
    earlier: ids[start - 1] ?? null,
    later: ids[start + TURNS] ?? null,
  };
}
