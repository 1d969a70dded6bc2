import { Connection, WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { sql, type Generated } from 'kysely';
import type { Database } from '../database/database.ts';
import { newId, sha256 } from '../ids.ts';
import type { Platform } from '../platform.ts';
import { currentTraceparent, observe } from '../telemetry/observe.ts';

declare module '../database/database.ts' {
  interface Tables {
    outbox: { id: string; workflowId: string; command: string; dueAt: Generated<Date> };
  }
}

/** What an operator can search workflows by, in Temporal's UI. All are keywords. */
export const searchAttributeNames = [
  'TenonAccount',
  'TenonTenant',
  'TenonAgent',
  'TenonImplementation',
] as const;

export interface StartCommand {
  /** The name of a function that `workflows/index.ts` exports. Its arguments are `workflowId`, then `args`. */
  start: string;
  /** The id of the row that the workflow works on. */
  workflowId: string;
  args?: (string | number | boolean)[];
  accountId: string;
  tenantId?: string | null;
  agentId?: string;
  implementationId?: string;
  /** `toLetter` adds it, so that a late delivery stays in its request's trace. */
  traceparent?: string;
}

export interface SignalCommand {
  signal: string;
  workflowId: string;
}

/** A stored command, as one row of `outbox`. */
export interface Letter {
  id: string;
  workflowId: string;
  command: string;
}

export function toLetter(command: StartCommand | SignalCommand): Letter {
  const traced = { ...command, traceparent: currentTraceparent() };
  return { id: newId('out'), workflowId: command.workflowId, command: JSON.stringify(traced) };
}

/** Stores a command in the transaction that makes it necessary. Call `deliver` after the commit. */
export async function enqueue(transaction: Database, command: StartCommand | SignalCommand): Promise<Letter> {
  const letter = toLetter(command);
  await transaction.insertInto('outbox').values(letter).execute();
  return letter;
}

async function start({ temporal, settings }: Platform, command: StartCommand): Promise<void> {
  const { workflowId, accountId, tenantId, agentId, implementationId } = command;
  const values = [accountId, tenantId, agentId, implementationId];
  const traceparent = currentTraceparent();
  await temporal.workflow.start(command.start, {
    memo: traceparent ? { traceparent } : undefined,
    workflowId,
    args: [workflowId, ...(command.args ?? [])],
    taskQueue: settings.TENON_TASK_QUEUE,
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    workflowTaskTimeout: '4s',
    requestEagerStart: !(temporal.connection instanceof Connection),
    // Temporal takes 64 bytes at most.
    priority: { fairnessKey: sha256(`${accountId} ${tenantId}`) },
    typedSearchAttributes: searchAttributeNames.flatMap((name, index) => {
      const value = values[index];
      return value ? [{ key: { name, type: 'KEYWORD' as const }, value }] : [];
    }),
  });
}

function observedStart(platform: Platform, command: StartCommand): Promise<void> {
  const { start: name, traceparent: parent, workflowId, accountId, tenantId } = command;
  return observe({ kind: 'workflow', name, parent, workflowId, accountId, tenantId }, () =>
    start(platform, command),
  );
}

/** Tells Temporal now. Never throws: a letter that is not delivered stays for `deliverOverdue`. */
export async function deliver(platform: Platform, letter: Letter): Promise<void> {
  const command: StartCommand | SignalCommand = JSON.parse(letter.command);
  const { temporal, log } = platform;
  try {
    await temporal.withDeadline(Date.now() + 5000, () =>
      'start' in command
        ? observedStart(platform, command)
        : temporal.workflow.getHandle(command.workflowId).signal(command.signal),
    );
  } catch (error) {
    const isMoot =
      'start' in command
        ? error instanceof WorkflowExecutionAlreadyStartedError
        : await hasEnded(platform, letter, error);
    if (!isMoot)
      return log.warn({ error, workflowId: letter.workflowId }, 'could not reach Temporal; will try again');
  }
  // Delivering twice is harmless, so this need not wait for the disk.
  await platform
    .prepared(`delete from outbox where id = $1 and set_config('synchronous_commit', 'off', true) = 'off'`, [
      letter.id,
    ])
    .catch((error: unknown) => log.warn({ error }, 'could not clear a delivered letter'));
}

/** A signal finds no workflow when that has ended, but also when its start is still in the outbox. */
async function hasEnded({ db }: Platform, letter: Letter, error: unknown): Promise<boolean> {
  if (!(error instanceof WorkflowNotFoundError)) return false;
  const earlier = db.selectFrom('outbox').select('id').where('workflowId', '=', letter.workflowId);
  return earlier
    .where('id', '<', letter.id)
    .execute()
    .then((rows) => rows.length === 0)
    .catch(() => false);
}

/** Delivers what a crash or an outage left behind. Each letter is taken by one process at a time. */
export async function deliverOverdue(platform: Platform): Promise<void> {
  const { db } = platform;
  const due = db
    .selectFrom('outbox')
    .select('id')
    .where('dueAt', '<=', sql<Date>`now()`);
  const letters = await db
    .updateTable('outbox')
    .set({ dueAt: sql`now() + interval '3 seconds'` })
    .where('id', 'in', due.orderBy('dueAt').limit(200).forUpdate().skipLocked())
    .returning(['id', 'workflowId', 'command'])
    .execute();
  await Promise.all(letters.map((letter) => deliver(platform, letter)));
}
