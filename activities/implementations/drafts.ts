import type { Database } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { Draft, ImplementationSummary, TestStatus } from '../../sdk/contracts/draft.ts';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import { audit, type Actor } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { emit } from '../webhooks/emit.ts';
import { loadArtifact, storeArtifact } from './artifacts.ts';
import { findDraft, revise, withDraft } from './find.ts';
import { fitTo, ownFields, parseSetup, statusOf, type Configured } from './setup-state.ts';
import { applyValues, describeSave, type SetupValues } from './setup-values.ts';
import type { Implementation } from './tables.ts';

export async function configuredDraft(db: Database, row: Implementation): Promise<Configured> {
  const { accountId, tenantId, id } = row;
  const artifact = await loadArtifact(db, row.artifactId);
  return {
    accountId,
    tenantId,
    implementationId: id,
    shared: tenantId === null,
    artifact,
    setup: parseSetup(row.setup),
  };
}

export function summarise(
  {
    id,
    tenantId,
    extensionKey,
    version,
    disabled,
  }: Pick<Implementation, 'id' | 'tenantId' | 'extensionKey' | 'version' | 'disabled'>,
  { metadata, resources }: Artifact,
): ImplementationSummary {
  const shared = tenantId === null;
  return { id, implementationId: id, tenantId, shared, extensionKey, version, disabled, metadata, resources };
}

/** Each resource's latest-started test at the draft's revision. */
export async function latestTests(db: Database, { id, revision }: Implementation): Promise<TestStatus[]> {
  const rows = await db
    .selectFrom('draftJobs')
    .select(['id', 'resource', 'status', 'error', 'startedAt'])
    .distinctOn('resource')
    .where('implementationId', '=', id)
    .where('revision', '=', revision)
    .where('resource', 'is not', null)
    .orderBy('resource')
    .orderBy('position', 'desc')
    .execute();
  return rows.map((row) => ({
    testId: row.id,
    resource: row.resource!,
    status: row.status === 'queued' ? 'running' : row.status,
    ok: row.status === 'passed',
    error: row.error ? parseJson<ExecutionError>(row.error) : undefined,
    startedAt: row.startedAt.toISOString(),
  }));
}

async function hasUnpublishedChanges(
  db: Database,
  { id, version, artifactId, setup }: Implementation,
): Promise<boolean> {
  if (version === null) return true;
  const same = db
    .selectFrom('versions')
    .select('version')
    .where((row) => row.and({ implementationId: id, version, artifactId, setup }));
  return !(await same.executeTakeFirst());
}

export async function describeDraft(db: Database, row: Implementation): Promise<Draft> {
  const configured = await configuredDraft(db, row);
  const { artifact } = configured;
  const tests = await latestTests(db, row);
  return {
    ...summarise(row, artifact),
    revision: row.revision,
    artifact,
    setup: statusOf(configured),
    tests,
    hasUnpublishedChanges: await hasUnpublishedChanges(db, row),
  };
}

export async function readDraft({ db }: Platform, caller: Caller, input: Input<'draft'>): Promise<Draft> {
  return describeDraft(db, await findDraft(db, caller.accountId, input));
}

export interface DraftChange {
  tenantId: string | null;
  /** Already validated. */
  artifact: Artifact;
  /** Left out for a new implementation. */
  implementationId?: string;
  expectedRevision?: number;
}

/** Saves an artifact as a draft. Values of fields that it removes or retypes are dropped. */
export async function saveDraft(
  transaction: Database,
  actor: Actor,
  change: DraftChange,
): Promise<Implementation> {
  const { accountId } = actor;
  const { tenantId, artifact, implementationId, expectedRevision } = change;
  const { extensionKey } = artifact;
  const content = { artifactId: newId('art'), name: artifact.metadata.name.replaceAll('\0', '') };
  let row: Implementation;
  if (implementationId) {
    const target = { tenantId, extensionKey, implementationId, expectedRevision };
    const before = await findDraft(transaction, accountId, target, true);
    const setup = stringifyJson(fitTo(ownFields({ artifact }), parseSetup(before.setup)));
    row = await revise(transaction, before, { ...content, setup });
  } else {
    await ensureTenant(transaction, accountId, tenantId);
    const setup = stringifyJson(parseSetup(null));
    row = await transaction
      .insertInto('implementations')
      .values({ ...content, id: newId('impl'), accountId, tenantId, extensionKey, revision: 1, setup })
      .returningAll()
      .executeTakeFirstOrThrow();
  }
  await storeArtifact(transaction, row, artifact);
  const details = { revision: row.revision };
  await audit(transaction, actor, {
    action: 'draft.saved',
    subjectId: row.id,
    tenantId: row.tenantId,
    details,
  });
  return row;
}

export function emitSetupSaved(
  transaction: Database,
  configured: Configured,
  revision: number,
): Promise<void> {
  const {
    accountId,
    tenantId,
    implementationId,
    artifact: { extensionKey },
  } = configured;
  const { ready } = statusOf(configured);
  return emit(transaction, accountId, 'setup.saved', {
    tenantId,
    implementationId,
    extensionKey,
    revision,
    ready,
  });
}

/** Saves values into a draft that the transaction has locked. */
export async function saveDraftSetup(
  { vault }: GatewayServices,
  transaction: Database,
  actor: Actor,
  row: Implementation,
  values: SetupValues,
): Promise<Implementation> {
  const configured = await configuredDraft(transaction, row);
  const setup = await applyValues(transaction, vault, configured, values);
  const details = describeSave(values, setup);
  await audit(transaction, actor, {
    action: 'setup.saved',
    subjectId: row.id,
    tenantId: row.tenantId,
    details,
  });
  const saved = await revise(transaction, row, { setup: stringifyJson(setup) });
  await emitSetupSaved(transaction, { ...configured, setup }, saved.revision);
  return saved;
}

export function setUpDraft(services: GatewayServices, caller: Caller, input: Input<'setup'>): Promise<Draft> {
  return withDraft(services.db, caller.accountId, input, async (transaction, row) =>
    describeDraft(transaction, await saveDraftSetup(services, transaction, caller, row, input)),
  );
}
