import { Context } from '@temporalio/activity';
import type { Database } from '../../infra/database/database.ts';
import { notify } from '../../infra/database/notifications.ts';
import { watch } from '../../infra/database/watch.ts';
import type { Validation } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { GenerationStage } from '../../sdk/contracts/generation.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { isTransient } from '../models/results.ts';
import { isFaultCode, toFault } from './replies.ts';
import type { Verdict } from './tables.ts';
import { cancellation, openTurn, storedError } from './turn-store.ts';
import type { GenerationServices, Products, StepOutcome, Turn } from './types.ts';

/** A person is waiting, so a provider that asks for a longer pause fails the turn. */
const LONGEST_PAUSE_SECONDS = 60;

export interface Step {
  services: GenerationServices;
  turn: Turn;
  stage: GenerationStage;
  repair: boolean;
  /** Aborts when the turn is cancelled. */
  signal: AbortSignal;
}

export interface Fault {
  validation: Validation;
  retryWith?: string;
}

/** What a stage last produced in this turn. */
export async function productOf<Stage extends GenerationStage>(
  db: Database,
  turnId: string,
  stage: Stage,
): Promise<Products[Stage] | undefined> {
  const row = await db
    .selectFrom('generationSteps')
    .select('product')
    .where('turnId', '=', turnId)
    .where('stage', '=', stage)
    .where('product', 'is not', null)
    .orderBy('position', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && parseJson<Products[Stage]>(row.product!);
}

/** For a stage that the workflow has already seen pass. Only the turn's end takes its product away. */
export async function need<Stage extends GenerationStage>(
  { services, turn }: Step,
  stage: Stage,
): Promise<Products[Stage]> {
  const product = await productOf(services.db, turn.id, stage);
  if (product === undefined) throw cancellation();
  return product;
}

export async function wasRepaired({ services, turn }: Step, stage: GenerationStage): Promise<boolean> {
  const row = await services.db
    .selectFrom('generationSteps')
    .select('stage')
    .where((is) => is.and({ turnId: turn.id, stage, repair: true }))
    .executeTakeFirst();
  return row !== undefined;
}

/** Why the last finished stage failed, if it did. */
export async function latestFault(db: Database, turnId: string): Promise<Fault | undefined> {
  const row = await db
    .selectFrom('generationSteps')
    .select('fault')
    .where('turnId', '=', turnId)
    .where('verdict', 'is not', null)
    .orderBy('position', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row?.fault ? parseJson<Fault>(row.fault) : undefined;
}

function watchForCancel(
  { db, notifications }: GenerationServices,
  turnId: string,
): { signal: AbortSignal } & Disposable {
  const controller = new AbortController();
  const turn = db.selectFrom('generationTurns').select('status').where('id', '=', turnId);
  const hasEnded = async (): Promise<true | undefined> => {
    // A failed read proves nothing, and the next comes soon.
    const row = await turn.executeTakeFirst().catch(() => ({ status: 'running' }));
    return row?.status === 'running' ? undefined : true;
  };
  const stop = (): void => controller.abort(cancellation());
  watch(notifications, turnId, hasEnded, { signal: controller.signal }).then(stop, stop);
  return {
    signal: AbortSignal.any([controller.signal, Context.current().cancellationSignal]),
    [Symbol.dispose]: stop,
  };
}

/** Temporal is told only an error's code, so its message waits in the turn's row. */
export async function recordingErrors<Result>(
  db: Database,
  turnId: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    await db
      .updateTable('generationTurns')
      .set({ error: storedError(error) })
      .where('id', '=', turnId)
      .where('status', '=', 'running')
      .execute();
    const pause = error.retryAfter ?? (error.code === 'UNAVAILABLE' || isTransient(error) ? 0 : Infinity);
    throw new TenonError(error.code, error.message, {
      retryAfter: pause <= LONGEST_PAUSE_SECONDS ? pause : undefined,
    });
  }
}

type Work<Stage extends GenerationStage> = (step: Step) => Promise<StepOutcome<Products[Stage]>>;

/** An error that the user can do something about is the turn's answer, not its failure. */
async function attempt<Stage extends GenerationStage>(
  work: Work<Stage>,
  step: Step,
): ReturnType<Work<Stage>> {
  try {
    return await work(step);
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    const code = error.code === 'LIMIT_EXCEEDED' ? 'DOCUMENTATION_LIMIT' : error.code;
    if (!isFaultCode(code)) throw error;
    return { fault: toFault(step.turn, step.stage, code, error.issues ?? error.message) };
  }
}

/** Makes a stage an activity that reports its start, can be cancelled, and is never done twice. */
export function defineStep<Stage extends GenerationStage>(
  stage: Stage,
  work: Work<Stage>,
): (services: GenerationServices, turnId: string, repair: boolean) => Promise<Verdict> {
  return (services, turnId, repair) =>
    recordingErrors(services.db, turnId, async () => {
      const { db } = services;
      const turn = await openTurn(db, turnId);
      const key = { turnId, stage: stage as GenerationStage, repair };
      const saved = db
        .selectFrom('generationSteps')
        .select('verdict')
        .where((is) => is.and(key));
      const before = await saved.executeTakeFirst();
      if (before?.verdict) return before.verdict;
      await db
        .insertInto('generationSteps')
        .values(key)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      await notify(db, turnId);

      using cancel = watchForCancel(services, turnId);
      const { product, fault, retryWith } = await attempt(work, {
        services,
        turn,
        stage,
        repair,
        signal: cancel.signal,
      });
      cancel.signal.throwIfAborted();
      await db
        .updateTable('generationSteps')
        .set({
          verdict: !fault ? 'passed' : retryWith === undefined ? 'rejected' : 'repairable',
          product: product === undefined ? null : stringifyJson(product),
          fault: fault ? stringifyJson({ validation: fault, retryWith }) : null,
        })
        .where((is) => is.and(key))
        // An attempt that Temporal gave up on may still end, and the first to end stands.
        .where('verdict', 'is', null)
        .execute();
      return (await saved.executeTakeFirstOrThrow(cancellation)).verdict!;
    });
}
