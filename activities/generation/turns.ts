import { watch } from '../../infra/database/watch.ts';
import { newId } from '../../infra/ids.ts';
import { deliver, enqueue } from '../../infra/temporal/outbox.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { GenerationTurn } from '../../sdk/contracts/generation.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import type { SessionState } from '../../sdk/contracts/operations/authoring.ts';
import type { Caller } from '../accounts/caller.ts';
import { requireRevision } from '../implementations/find.ts';
import type { StageModels } from '../models/types.ts';
import { takeIn, type Intake } from './intake.ts';
import { builtInReply } from './replies.ts';
import { describeSession, findSession } from './session-store.ts';
import { addMessage, resumeSession } from './sessions.ts';
import type { SessionRow } from './tables.ts';
import { reportTests } from './test-report.ts';
import { cancellation, describeTurn, endTurn, storedError } from './turn-store.ts';
import type { GenerationServices, TurnRequest } from './types.ts';

/** Shorter than the time for which common proxies let a request be silent. */
const PROGRESS_WAIT_MS = 25_000;

type Waiting = { signal: AbortSignal };

async function startTurn(
  services: GenerationServices,
  caller: Caller,
  row: SessionRow,
  state: SessionState,
  intake: Intake,
  toFix: string[] = [],
): Promise<string> {
  const { accountId, tenantId } = row;
  const { draft } = state;
  const request: TurnRequest = {
    actor: { accountId, kind: caller.kind, id: caller.id },
    documentation: intake.documentation,
    models: row.models ? parseJson<StageModels>(row.models) : await services.models.choose(accountId),
    sessionRevision: row.revision,
    draft: draft ? { implementationId: draft.id, revision: draft.revision } : undefined,
    tests: draft ? reportTests(draft, toFix) : [],
  };
  const id = newId('gen');
  const letter = await services.db.transaction().execute(async (transaction) => {
    await transaction
      .insertInto('generationTurns')
      .values({
        id,
        sessionId: row.id,
        message: stringifyJson(intake.message),
        request: stringifyJson(request),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .executeTakeFirstOrThrow(
        () =>
          new TenonError(
            'GENERATION_IN_PROGRESS',
            'This session is still generating. Wait for that, or cancel it.',
          ),
      );
    return enqueue(transaction, {
      start: 'generationTurn',
      workflowId: id,
      accountId,
      tenantId,
      implementationId: draft?.id,
    });
  });
  await deliver(services, letter);
  return id;
}

function waitForTurn(
  services: GenerationServices,
  sessionId: string,
  turnId: string,
  after: number,
  signal: AbortSignal,
): Promise<GenerationTurn> {
  const read = async (): Promise<GenerationTurn | undefined> => {
    const turn = await requireTurn(services, sessionId, turnId);
    return turn.status !== 'running' || turn.progress.length > after ? turn : undefined;
  };
  return watch(services.notifications, turnId, read, { signal });
}

async function requireTurn(
  { db }: GenerationServices,
  sessionId: string,
  turnId?: string,
): Promise<GenerationTurn> {
  const turn = await describeTurn(db, sessionId, turnId);
  if (!turn) throw new TenonError('NOT_FOUND', 'The session has no such turn.');
  return turn;
}

/** A caller that leaves ends this wait, and the turn goes on. */
async function answer(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/fix'>,
  turnId: string,
  { signal }: Waiting,
): Promise<SessionState> {
  if (!input.background) {
    const { error } = await waitForTurn(services, input.sessionId, turnId, Infinity, signal);
    if (error) throw new TenonError(error.code, error.message, { retryAfter: error.retryAfter });
  }
  return resumeSession(services, caller, input);
}

export async function promptSession(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/prompt'>,
  waiting: Waiting,
): Promise<SessionState> {
  const row = await findSession(services.db, caller.accountId, input);
  requireRevision(row.revision, input.expectedRevision);
  const intake = await takeIn(services, row, input, row.documentation);
  if (row.mode === 'external') return addMessage(services, row, intake);
  const turnId = await startTurn(services, caller, row, await describeSession(services.db, row), intake);
  return answer(services, caller, input, turnId, waiting);
}

/** Starts a turn that is given the draft's failed tests. A published version is never touched. */
export async function fixSession(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/fix'>,
  waiting: Waiting,
): Promise<SessionState> {
  const row = await findSession(services.db, caller.accountId, input);
  requireRevision(row.revision, input.expectedRevision);
  if (row.mode === 'external')
    throw new TenonError(
      'INVALID_REQUEST',
      'An external session has no model. Give draft.tests to your own.',
    );
  const state = await describeSession(services.db, row);
  const failed = (state.draft?.tests ?? [])
    .filter(({ status }) => status === 'failed')
    .map(({ resource }) => resource);
  const toFix = failed.filter((resource) => resource === (input.resource ?? resource));
  if (toFix.length === 0)
    throw new TenonError(
      'CONFLICT',
      "There is no failed test at the draft's current revision. Run the test first.",
    );
  const message = input.message ?? `${builtInReply('fixRequest', state.messages)} ${toFix.join(', ')}`;
  const turnId = await startTurn(
    services,
    caller,
    row,
    state,
    await takeIn(services, row, { message }),
    toFix,
  );
  return answer(services, caller, input, turnId, waiting);
}

export async function readProgress(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/progress'>,
  { signal }: Waiting,
): Promise<GenerationTurn> {
  const { id: sessionId } = await findSession(services.db, caller.accountId, input);
  const turn = await requireTurn(services, sessionId, input.turnId);
  if (input.after === undefined) return turn;
  const patience = AbortSignal.timeout(PROGRESS_WAIT_MS);
  return waitForTurn(services, sessionId, turn.id, input.after, AbortSignal.any([signal, patience])).catch(
    (error: unknown) => {
      if (error !== patience.reason) throw error;
      return turn;
    },
  );
}

/** Does nothing to a turn that has ended. */
export async function cancelTurn(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/cancel'>,
): Promise<SessionState> {
  const { db } = services;
  const turn = await describeTurn(db, (await findSession(db, caller.accountId, input)).id);
  if (turn)
    await db
      .transaction()
      .execute((transaction) => endTurn(transaction, turn.id, 'cancelled', storedError(cancellation())));
  return resumeSession(services, caller, input);
}
