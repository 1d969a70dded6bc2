import type { Selectable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { emit } from '../webhooks/emit.ts';
import { loadArtifact } from './artifacts.ts';
import { summarise } from './drafts.ts';
import { findDraft, withDraft } from './find.ts';
import { parseSetup } from './setup-state.ts';

export type Version = Selectable<Tables['versions']>;

export function allVersions(db: Database, implementationId: string): Promise<Version[]> {
  return db
    .selectFrom('versions')
    .selectAll()
    .where('implementationId', '=', implementationId)
    .orderBy('version', 'desc')
    .execute();
}

export async function findVersion(db: Database, implementationId: string, version: number): Promise<Version> {
  const row = await db
    .selectFrom('versions')
    .selectAll()
    .where('implementationId', '=', implementationId)
    .where('version', '=', version)
    .executeTakeFirst();
  if (!row) throw new TenonError('NOT_FOUND', `This implementation has no version ${version}.`);
  return row;
}

async function describe(db: Database, row: Version): Promise<Output<'versions/get'>> {
  return {
    version: row.version,
    artifact: await loadArtifact(db, row.artifactId),
    config: parseSetup(row.setup).config,
    publishedAt: row.publishedAt.toISOString(),
  };
}

export async function listVersions(
  { db }: Platform,
  caller: Caller,
  input: Input<'versions'>,
): Promise<Output<'versions'>> {
  const draft = await findDraft(db, caller.accountId, input);
  const versions = [];
  for (const row of await allVersions(db, draft.id)) {
    const { artifact, ...version } = await describe(db, row);
    versions.push({ ...version, current: row.version === draft.version, metadata: artifact.metadata });
  }
  return versions;
}

export async function getVersion(
  { db }: Platform,
  caller: Caller,
  input: Input<'versions/get'>,
): Promise<Output<'versions/get'>> {
  const draft = await findDraft(db, caller.accountId, input);
  return describe(db, await findVersion(db, draft.id, input.version));
}

export function rollBack(
  { db }: Platform,
  caller: Caller,
  input: Input<'rollback'>,
): Promise<Output<'rollback'>> {
  return withDraft(db, caller.accountId, input, async (transaction, draft) => {
    const { id, tenantId, extensionKey, revision, releases } = draft;
    const { version, artifactId } = await findVersion(transaction, id, input.version);
    await transaction
      .updateTable('implementations')
      .set({ version, releases: releases + 1 })
      .where('id', '=', id)
      .execute();
    const details = { from: draft.version, version };
    await audit(transaction, caller, { action: 'version.rolled-back', subjectId: id, tenantId, details });
    await emit(transaction, caller.accountId, 'version.published', {
      tenantId,
      implementationId: id,
      extensionKey,
      version,
      rollback: true,
    });
    return { ...summarise(draft, await loadArtifact(transaction, artifactId)), version, revision };
  });
}
