import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { watch } from '../../infra/database/watch.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson, type JsonText } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import { audit, type Actor } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { emit } from '../webhooks/emit.ts';
import { configuredDraft, latestTests, summarise } from './drafts.ts';
import { revise, withDraft } from './find.ts';
import { beginJob, endJob, queueJob, refusal, runJob } from './jobs.ts';
import { requireReady } from './setup-state.ts';
import type { Implementation } from './tables.ts';

const FAULTS = {
  untested: 'has no test at this revision',
  failed: 'failed its latest test',
  previewed: 'has a preview that nobody has acknowledged',
};

/** Refuses what cannot be published. False while a test that may still pass is running. */
async function passesGate(transaction: Database, draft: Implementation): Promise<boolean> {
  const configured = await configuredDraft(transaction, draft);
  const { resources } = configured.artifact;
  requireReady(configured);
  const { maxResources } = (await getContract(transaction, draft.accountId, draft.extensionKey)).constraints;
  if (resources.length > maxResources) {
    throw new TenonError(
      'LIMIT_EXCEEDED',
      `The extension's maxResources is now ${maxResources}, and this draft has more.`,
    );
  }

  const statuses = new Map(
    (await latestTests(transaction, draft)).map(({ resource, status }) => [resource, status]),
  );
  const issues = resources.flatMap(({ key }) => {
    const status = statuses.get(key) ?? 'untested';
    return status === 'passed' || status === 'running'
      ? []
      : [{ path: key, code: status, message: FAULTS[status] }];
  });
  if (issues.length === 0) return statuses.values().every((status) => status === 'passed');
  issues.splice(limits.issues);
  throw new TenonError(
    'TESTS_REQUIRED',
    `Every resource must pass a test first. ${describeIssues(issues)}.`,
    { issues },
  );
}

export async function startPublication(
  services: GatewayServices,
  { accountId, id, kind }: Caller,
  input: Input<'publish'>,
  signal?: AbortSignal,
): Promise<JsonText<Output<'publish'>>> {
  const letter = await withDraft(services.db, accountId, input, async (transaction, draft) => {
    await passesGate(transaction, draft);
    return queueJob(transaction, services.vault, draft, null, { accountId, id, kind } satisfies Actor);
  });
  return runJob(services, input.implementationId, letter, signal);
}

/** An activity. */
export async function waitForTests({ db, notifications }: Platform, id: string): Promise<void> {
  const job = await db
    .selectFrom('draftJobs')
    .select(['implementationId', 'revision'])
    .where('id', '=', id)
    .executeTakeFirst();
  if (!job) return;
  const running = db
    .selectFrom('draftJobs')
    .select('id')
    .where('implementationId', '=', job.implementationId)
    .where('revision', '=', job.revision)
    .where('resource', 'is not', null)
    .where('endedAt', 'is', null);
  await watch(notifications, job.implementationId, async () =>
    (await running.executeTakeFirst()) ? undefined : true,
  );
}

async function addVersion(
  transaction: Database,
  actor: Actor,
  draft: Implementation,
): Promise<Output<'publish'>> {
  const { id: implementationId, artifactId, setup, tenantId, extensionKey } = draft;
  const { version } = await transaction
    .insertInto('versions')
    .values({
      implementationId,
      artifactId,
      setup,
      version: sql`(select coalesce(max(version), 0) + 1 from versions where implementation_id = ${implementationId})`,
    })
    .returning('version')
    .executeTakeFirstOrThrow();
  const published = await revise(transaction, draft, { version, releases: draft.releases + 1 });
  await audit(transaction, actor, {
    action: 'version.published',
    subjectId: implementationId,
    tenantId,
    details: { version },
  });
  await emit(transaction, actor.accountId, 'version.published', {
    tenantId,
    implementationId,
    extensionKey,
    version,
    rollback: false,
  });
  const { artifact } = await configuredDraft(transaction, published);
  return { ...summarise(published, artifact), version, revision: published.revision };
}

/** An activity. The gate, the new version and the job's end are one transaction. False: tests are still running. */
export async function publishIfTested(services: GatewayServices, id: string): Promise<boolean> {
  const job = await beginJob<Actor>(services, id);
  if (!job) return true;
  const target = { implementationId: job.implementationId, expectedRevision: job.revision };
  try {
    return await withDraft(services.db, job.accountId, target, async (transaction, draft) => {
      const open = transaction
        .selectFrom('draftJobs')
        .select('id')
        .where('id', '=', id)
        .where('endedAt', 'is', null);
      if (!(await open.forUpdate().executeTakeFirst())) return true;
      if (!(await passesGate(transaction, draft))) return false;
      const reply = stringifyJson(await addVersion(transaction, job.request, draft));
      await endJob(transaction, id, { status: 'passed', reply });
      return true;
    });
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    await endJob(services.db, id, refusal(error));
    return true;
  }
}
