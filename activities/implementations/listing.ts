import type { Platform } from '../../infra/platform.ts';
import type { ImplementationSummary } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { ExecutionResult } from '../../sdk/contracts/execution.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { requireRole, type Caller } from '../accounts/caller.ts';
import { loadArtifact } from './artifacts.ts';
import { summarise } from './drafts.ts';
import { findVisible } from './find.ts';
import { findPublished } from './published.ts';
import { toResultHead } from './record.ts';
import { findVersion } from './versions.ts';

/** With no tenant, the account's shared implementations. */
export async function listImplementations(
  platform: Platform,
  caller: Caller,
  input: Input<'list'>,
): Promise<ImplementationSummary[]> {
  const { db } = platform;
  const { accountId } = caller;
  const { tenantId = null, extensionKey } = input;
  if (!input.drafts) {
    const extensionKeys = extensionKey ? [extensionKey] : undefined;
    const published = await findPublished(platform, { accountId, tenantId, extensionKeys });
    return published.map((found) => summarise({ ...found, disabled: false }, found.artifact));
  }

  requireRole(caller, 'inspect');
  const rows = await db
    .selectFrom('implementations')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('tenantId', tenantId === null ? 'is' : '=', tenantId)
    .$if(!!extensionKey, (query) => query.where('extensionKey', '=', extensionKey!))
    .orderBy('id')
    .execute();
  return Promise.all(
    rows.map(async (row) => ({
      ...summarise(row, await loadArtifact(db, row.artifactId)),
      revision: row.revision,
    })),
  );
}

export async function getImplementation(
  { db }: Platform,
  caller: Caller,
  input: Input<'get'>,
): Promise<ImplementationSummary> {
  const row = await findVisible(db, caller.accountId, input);
  if (row.version === null)
    throw new TenonError('NOT_PUBLISHED', 'This implementation has no published version.');
  const { artifactId } = await findVersion(db, row.id, row.version);
  return summarise(row, await loadArtifact(db, artifactId));
}

/** A tenant sees only its own calls to a shared implementation. */
export async function listExecutions(
  { db }: Platform,
  caller: Caller,
  input: Input<'executions'>,
): Promise<Output<'executions'>> {
  const { id: subjectId } = await findVisible(db, caller.accountId, input);
  const rows = await db
    .selectFrom('calls')
    .select(['id', 'tenantId', 'mode', 'tool', 'version', 'state', 'errorCode', 'result', 'startedAt'])
    .where('subjectId', '=', subjectId)
    .where('state', '!=', 'claimed')
    .$if(!!input.tenantId, (query) => query.where('tenantId', '=', input.tenantId!))
    .$if(!!input.cursor, (query) => query.where('id', '<', input.cursor!))
    .orderBy('id', 'desc')
    .limit(input.limit)
    .execute();
  return rows.map(({ tenantId, state, errorCode, mode, ...call }) => {
    const result = parseJson<ExecutionResult>(toResultHead({ mode, subjectId }, call));
    const execution = { ...result, id: call.id, tenantId, state, errorCode } as Output<'executions'>[number];
    return state === 'sent' ? { ...execution, error: undefined } : execution;
  });
}
