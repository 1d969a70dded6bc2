import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { notify } from '../../infra/database/notifications.ts';
import { watch } from '../../infra/database/watch.ts';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { deliver, enqueue, type Letter } from '../../infra/temporal/outbox.ts';
import type { Sweep } from '../../infra/temporal/sweeper.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { JsonText, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import type { Vault } from '../vault/vault.ts';
import { notFound } from './find.ts';
import type { DraftJob, Implementation } from './tables.ts';

/** A job that no worker has begun by then is given up, so that it cannot run after its caller was told so. */
const QUEUE_SECONDS = 30;

/** Stores a test of a resource, or with none a publication, for a draft that the transaction has locked. */
export async function queueJob(
  transaction: Database,
  vault: Vault,
  draft: Implementation,
  resource: string | null,
  request: object,
): Promise<Letter> {
  const { accountId, tenantId, revision, id: implementationId } = draft;
  const id = newId(resource === null ? 'publish' : 'test');
  const sealed = vault.seal(stringifyJson(request), { owner: id, field: 'request' });
  await transaction
    .insertInto('draftJobs')
    .values({ id, implementationId, revision, resource, status: 'queued', request: sealed })
    .execute();
  const start = resource === null ? 'publishDraft' : 'testDraft';
  return enqueue(transaction, { start, workflowId: id, accountId, tenantId, implementationId });
}

export interface BegunJob<Request> extends Pick<DraftJob, 'implementationId' | 'revision' | 'resource'> {
  accountId: string;
  tenantId: string | null;
  request: Request;
}

/** Nothing, if the job has ended. */
export async function beginJob<Request>(
  { db, vault }: GatewayServices,
  id: string,
): Promise<BegunJob<Request> | undefined> {
  const job = await db
    .updateTable('draftJobs as j')
    .from('implementations as i')
    .set({ status: 'running' })
    .whereRef('i.id', '=', 'j.implementationId')
    .where('j.id', '=', id)
    .where('j.endedAt', 'is', null)
    .returning(['j.implementationId', 'j.revision', 'j.resource', 'j.request', 'i.accountId', 'i.tenantId'])
    .executeTakeFirst();
  return (
    job && {
      ...job,
      request: parseJson<Request>(await vault.open(job.request!, { owner: id, field: 'request' })),
    }
  );
}

export interface JobEnd {
  status: 'passed' | 'failed' | 'previewed';
  /** Without one, the caller is refused with the error. */
  reply?: string;
  error?: ExecutionError;
}

export function refusal({ code, message, issues }: TenonError): JobEnd {
  return { status: 'failed', error: { code, message, issues, source: 'platform' } };
}

/** The first end stands. It wakes those who wait on the implementation. */
export async function endJob(
  db: Database,
  id: string,
  { status, reply, error }: JobEnd,
  onlyIfQueued = false,
): Promise<void> {
  const job = await db
    .updateTable('draftJobs')
    .set({ status, reply, error: error && stringifyJson(error), request: null, endedAt: sql`now()` })
    .where('id', '=', id)
    .where('endedAt', 'is', null)
    .$if(onlyIfQueued, (query) => query.where('status', '=', 'queued'))
    .returning('implementationId')
    .executeTakeFirst();
  if (job) await notify(db, job.implementationId);
}

/** Starts the job's workflow and waits for its reply. If the caller goes away, the job goes on. */
export async function runJob<Reply>(
  platform: Platform,
  implementationId: string,
  letter: Letter,
  signal?: AbortSignal,
): Promise<JsonText<Reply>> {
  const { db, notifications } = platform;
  const id = letter.workflowId;
  async function read(): Promise<JsonText<Reply> | undefined> {
    const job = await db
      .selectFrom('draftJobs')
      .select(['status', 'reply', 'error'])
      .select(sql<boolean>`started_at < now() - make_interval(secs => ${QUEUE_SECONDS})`.as('isLate'))
      .where('id', '=', id)
      .executeTakeFirst();
    if (!job) throw notFound();
    if (job.reply) return new JsonText(job.reply);
    if (job.error) {
      const { code, message, issues } = parseJson<ExecutionError>(job.error);
      throw new TenonError(code, message, { issues });
    }
    if (job.status === 'queued' && job.isLate) {
      const late = new TenonError('UNAVAILABLE', 'No worker took this up, so nothing was done. Try again.');
      await endJob(db, id, refusal(late), true);
    }
    return undefined;
  }
  await deliver(platform, letter);
  return watch(notifications, implementationId, read, { signal });
}

export const jobSweep: Sweep<Platform> = {
  async findOpen({ db }, before) {
    const open = db.selectFrom('draftJobs').select('id').where('endedAt', 'is', null);
    return (await open.where('startedAt', '<', before).execute()).map(({ id }) => id);
  },
  settle: ({ db }, id) =>
    endJob(
      db,
      id,
      refusal(new TenonError('UNAVAILABLE', 'Its workflow was stopped before it had a result.')),
    ),
};
