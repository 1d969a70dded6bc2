import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { EventBody, ResponseStatus } from '../../sdk/contracts/responses.ts';
import type { ToolOutcome } from '../agents/types.ts';
import { toBatch } from './event-log.ts';
import { openJson, sealJson } from './sealing.ts';
import type { Ended, Fence, Turn, TurnRequest, TurnServices, TurnState } from './types.ts';

export class Superseded extends Error {
  override message = 'The turn has ended, or has passed to a later attempt.';
}

/** Notified when a turn ends. The response's id alone is notified at each of its writes. */
export function endTopic(id: string): string {
  return `end ${id}`;
}

/** Notified when a turn ends before its work has. */
export function stopTopic(id: string): string {
  return `stop ${id}`;
}

export async function hasEnded({ prepared }: TurnServices, id: string): Promise<boolean> {
  return (await prepared('select from responses where id = $1 and completed_at is null', [id])).length === 0;
}

/** Aborts when the turn ends, in whichever process. Call it before reading the turn, so that no end is missed. */
export function abortAtEnd(services: TurnServices, id: string): AbortController & Disposable {
  const controller = new AbortController();
  // A wake is only a hint: one also comes after a lost connection. If this read fails, the next write finds out.
  const check = async (): Promise<void> => {
    if (await hasEnded(services, id).catch(() => false)) controller.abort(new Superseded());
  };
  return Object.assign(controller, {
    [Symbol.dispose]: services.notifications.subscribe(stopTopic(id), check),
  });
}

interface TurnRow extends Pick<Turn, 'step' | 'attempt'> {
  status: ResponseStatus;
  errorCode: ErrorCode | null;
  request: string | null;
  state: string;
  outcomes: Record<string, string>;
}

const READ_TURN = `
  select status, error_code as "errorCode", step, attempt, request, state, outcomes from responses where id = $1`;

export async function readTurn({ prepared, vault }: TurnServices, id: string): Promise<Turn | Ended> {
  const [row] = await prepared<TurnRow>(READ_TURN, [id]);
  if (!row?.request) return { ended: row?.status ?? 'cancelled', errorCode: row?.errorCode ?? null };
  const outcomes: Turn['outcomes'] = {};
  for (const [index, sealed] of Object.entries(row.outcomes)) {
    outcomes[Number(index)] = await openJson(vault, id, 'outcome', sealed);
  }
  const request = await openJson<TurnRequest>(vault, id, 'request', row.request);
  const state = await openJson<TurnState>(vault, id, 'state', row.state);
  return { id, status: row.status, step: row.step, attempt: row.attempt, request, state, outcomes };
}

interface Change {
  set: string;
  where?: string;
  /** Further steps and the final select, which see the changed row as `turn`. */
  rest?: string;
}

/**
 * A statement that changes an open turn and adds events to its log, or does neither. The row's lock numbers the
 * events. `write` gives $1 to $5.
 */
export function writeStatement({
  set,
  where = 'attempt = $5',
  rest = `select pg_notify('tenon', id) from turn`,
}: Change): string {
  return `
    with turn as (
      update responses set event_count = event_count + $2, ${set}
      where id = $1 and completed_at is null and step = $4 and ${where}
      returning id, conversation_id, event_count
    ), batch as (
      insert into response_events select id, event_count, $3 from turn where $2 > 0
    ) ${rest}`;
}

/** Runs a `writeStatement` as the step and attempt that `turn` names. Throws `Superseded` if it changed nothing. */
export async function write(
  services: TurnServices,
  turn: Turn,
  statement: string,
  events: EventBody[],
  values: unknown[] = [],
): Promise<void> {
  const given = [turn.id, events.length, toBatch(services, turn, events), turn.step, turn.attempt, ...values];
  if ((await services.prepared(statement, given)).length === 0) throw new Superseded();
}

const APPEND = writeStatement({ set: `status = 'in_progress'` });

export function appendEvents(services: TurnServices, turn: Turn, events: EventBody[]): Promise<void> {
  return write(services, turn, APPEND, events);
}

const COMMIT_STEP = writeStatement({ set: `step = step + 1, attempt = 1, state = $6, outcomes = '{}'` });

export async function commitStep(services: TurnServices, turn: Turn, events: EventBody[]): Promise<void> {
  await write(services, turn, COMMIT_STEP, events, [sealJson(services.vault, turn.id, 'state', turn.state)]);
  turn.outcomes = {};
}

/** A call's first outcome stands, whichever attempt brings it. */
const SAVE_OUTCOME = writeStatement({
  set: 'outcomes = outcomes || jsonb_build_object($6::text, $7::text)',
  where: 'attempt >= $5 and not outcomes ? $6',
});

export function saveOutcome(
  services: TurnServices,
  turn: Turn,
  index: number,
  outcome: ToolOutcome,
  event: EventBody,
): Promise<void> {
  return write(
    services,
    turn,
    SAVE_OUTCOME,
    [event],
    [index, sealJson(services.vault, turn.id, 'outcome', outcome)],
  );
}

/** Shuts out earlier attempts at the step. A first attempt holds it already. */
export async function takeOver(
  { prepared }: TurnServices,
  id: string,
  { step, attempt }: Fence,
): Promise<void> {
  await prepared('update responses set attempt = $3 where id = $1 and step = $2 and attempt < $3', [
    id,
    step,
    attempt,
  ]);
}
