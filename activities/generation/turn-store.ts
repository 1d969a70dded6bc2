import type { Database } from '../../infra/database/database.ts';
import { notify } from '../../infra/database/notifications.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { GenerationTurn } from '../../sdk/contracts/generation.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { getContract } from '../accounts/extensions.ts';
import { loadArtifact } from '../implementations/artifacts.ts';
import { findDraft, requireRevision } from '../implementations/find.ts';
import type { Turn, TurnRequest } from './types.ts';

export function cancellation(): TenonError {
  return new TenonError('GENERATION_CANCELLED', 'The generation was cancelled. Nothing has changed.');
}

/** The named turn of a session, or its latest. */
export async function describeTurn(
  db: Database,
  sessionId: string,
  turnId?: string,
): Promise<GenerationTurn | null> {
  const row = await db
    .selectFrom('generationTurns')
    .select(['id', 'status', 'message', 'error'])
    .where('sessionId', '=', sessionId)
    .$if(!!turnId, (query) => query.where('id', '=', turnId!))
    .orderBy('startedAt', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (!row) return null;
  const steps = await db
    .selectFrom('generationSteps')
    .select(['stage', 'repair', 'startedAt'])
    .where('turnId', '=', row.id)
    .orderBy('position')
    .execute();
  return {
    ...row,
    message: parseJson<string>(row.message),
    progress: steps.map((step) => ({ ...step, startedAt: step.startedAt.toISOString() })),
    error: row.error && row.status !== 'running' ? parseJson<GenerationTurn['error']>(row.error) : undefined,
  };
}

/** A running turn. Refuses once its session or draft has moved on, so that no model is paid for a lost cause. */
export async function openTurn(db: Database, id: string): Promise<Turn> {
  const row = await db.selectFrom('generationTurns').selectAll().where('id', '=', id).executeTakeFirst();
  if (!row?.request) throw cancellation();
  const request = parseJson<TurnRequest>(row.request);
  const session = await db
    .selectFrom('authoringSessions')
    .select([
      'id',
      'accountId',
      'tenantId',
      'extensionKey',
      'mode',
      'revision',
      'implementationId',
      'messages',
    ])
    .select(['sources', 'validation', 'plan', 'models', 'createdAt', 'updatedAt'])
    .where('id', '=', row.sessionId)
    .executeTakeFirstOrThrow(cancellation);
  requireRevision(session.revision, request.sessionRevision);
  const { accountId, tenantId } = session;
  const draft =
    request.draft &&
    (await findDraft(db, accountId, { ...request.draft, expectedRevision: request.draft.revision }));
  return {
    ...request,
    id,
    session,
    owner: { accountId, tenantId },
    contract: await getContract(db, accountId, session.extensionKey),
    messages: [
      ...parseJson<Turn['messages']>(session.messages),
      { role: 'user', content: parseJson<string>(row.message) },
    ],
    current: draft && (await loadArtifact(db, draft.artifactId)),
  };
}

export function storedError({ code, message, retryAfter }: TenonError): string {
  return stringifyJson({ code, message, retryAfter });
}

/** The one way out of `running`, which finishing, failing and cancelling race for. Answers whether it won. */
export async function endTurn(
  transaction: Database,
  id: string,
  status: Exclude<GenerationTurn['status'], 'running'>,
  error: string | null = null,
): Promise<boolean> {
  const { numUpdatedRows } = await transaction
    .updateTable('generationTurns')
    .set({ status, error, request: null })
    .where('id', '=', id)
    .where('status', '=', 'running')
    .executeTakeFirstOrThrow();
  if (!numUpdatedRows) return false;
  await transaction
    .updateTable('generationSteps')
    .set({ product: null, fault: null })
    .where('turnId', '=', id)
    .execute();
  await notify(transaction, id);
  return true;
}
