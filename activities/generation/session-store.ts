import { sql, type Updateable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import type { SessionState } from '../../sdk/contracts/operations/authoring.ts';
import { describeDraft } from '../implementations/drafts.ts';
import { findDraft } from '../implementations/find.ts';
import type { StageModels } from '../models/types.ts';
import type { SessionRow } from './tables.ts';
import { describeTurn } from './turn-store.ts';

export async function findSession(
  db: Database,
  accountId: string,
  target: Input<'authoring/resume'>,
): Promise<SessionRow> {
  const row = await db
    .selectFrom('authoringSessions')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('id', '=', target.sessionId)
    .$if(!!target.tenantId, (query) => query.where('tenantId', '=', target.tenantId!))
    .$if(!!target.extensionKey, (query) => query.where('extensionKey', '=', target.extensionKey!))
    .executeTakeFirst();
  if (!row) throw new TenonError('NOT_FOUND', 'There is no such session.');
  return row;
}

export async function describeSession(db: Database, row: SessionRow): Promise<SessionState> {
  const { id, accountId, tenantId, extensionKey, mode, revision, implementationId } = row;
  const models = parseJson<StageModels | null>(row.models ?? 'null');
  return {
    id,
    tenantId,
    extensionKey,
    mode,
    revision,
    messages: parseJson(row.messages),
    documentation: parseJson(row.documentation),
    sources: parseJson(row.sources),
    validation: parseJson(row.validation ?? 'null'),
    plan: parseJson(row.plan ?? 'null'),
    models: models && {
      planner: models.planner.name,
      coder: models.coder.name,
      reviewer: models.reviewer.name,
    },
    turn: await describeTurn(db, id),
    implementationId,
    draft: implementationId
      ? await describeDraft(db, await findDraft(db, accountId, { implementationId }))
      : null,
  };
}

/** Refuses if the session has changed since it was read. */
export async function updateSession(
  db: Database,
  { id, revision }: Pick<SessionRow, 'id' | 'revision'>,
  changes: Updateable<Tables['authoringSessions']>,
): Promise<SessionRow> {
  const row = await db
    .updateTable('authoringSessions')
    .set({ ...changes, revision: revision + 1, updatedAt: sql`now()` })
    .where('id', '=', id)
    .where('revision', '=', revision)
    .returningAll()
    .executeTakeFirst();
  if (!row)
    throw new TenonError('REVISION_CONFLICT', 'The session changed meanwhile. Resume it and try again.');
  return row;
}
