import type { Database } from '../../infra/database/database.ts';
import type { Submission } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import { key } from '../../sdk/contracts/values.ts';
import { requireRole, type Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import { describeDraft, saveDraft } from './drafts.ts';
import { findDraft } from './find.ts';
import type { Implementation } from './tables.ts';
import { validateArtifact } from './validate.ts';

export interface Destination {
  extensionKey?: string;
  tenantId?: string;
  shared?: boolean;
  implementationId?: string;
  expectedRevision?: number;
}

/** The tenant whose draft is meant, or null for the account's, and that draft if it exists. */
export async function findDestination(
  db: Database,
  caller: Caller,
  destination: Destination,
): Promise<{ tenantId: string | null; draft?: Implementation }> {
  const { tenantId, shared, implementationId } = destination;
  if (shared) requireRole(caller, 'account');
  if (shared && tenantId) throw new TenonError('INVALID_REQUEST', 'A shared implementation has no tenantId.');
  if (implementationId) {
    const draft = await findDraft(db, caller.accountId, { ...destination, implementationId });
    return { tenantId: draft.tenantId, draft };
  }
  if (tenantId || shared) return { tenantId: tenantId ?? null };
  throw new TenonError(
    'INVALID_REQUEST',
    'Give a tenantId, or "shared": true for an implementation of the account.',
  );
}

/** Validates an artifact and saves it as a draft. A rejected one changes nothing. */
export async function submitArtifact(
  services: ExecutorServices,
  caller: Caller,
  input: Destination & { artifact: unknown },
): Promise<Submission> {
  const { db } = services;
  const { accountId } = caller;
  const { tenantId, draft: before } = await findDestination(db, caller, input);
  const extensionKey =
    before?.extensionKey ??
    input.extensionKey ??
    key.safeParse(valueAt(input.artifact, '/extensionKey')).data;
  if (!extensionKey) throw new TenonError('INVALID_REQUEST', 'Give the extensionKey.');
  const contract = await getContract(db, accountId, extensionKey);

  const { validation, artifact } = await validateArtifact(services, {
    accountId,
    tenantId,
    contract,
    artifact: input.artifact,
  });
  const row = artifact
    ? await db
        .transaction()
        .execute((transaction) => saveDraft(transaction, caller, { ...input, tenantId, artifact }))
    : before;
  return { validation, implementationId: row?.id ?? null, draft: row ? await describeDraft(db, row) : null };
}
