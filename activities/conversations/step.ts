import { Context } from '@temporalio/activity';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { EventBody } from '../../sdk/contracts/responses.ts';
import { openToolbox } from '../agents/toolbox.ts';
import type { Toolbox } from '../agents/types.ts';
import { isTransient } from '../models/results.ts';
import type { FinishReason, ModelResult, Usage } from '../models/types.ts';
import { absorbOutcomes, addApprovedCalls, addCalls } from './call-items.ts';
import { readEvents } from './event-log.ts';
import { finishTurn, stopTurn } from './finish.ts';
import { closeItem, halfWritten, replayItems } from './item-events.ts';
import { callModel } from './model-call.ts';
import { OutputStream } from './output-stream.ts';
import { toResponse } from './response.ts';
import { collectOutcomes, orderCalls } from './tool-calls.ts';
import { abortAtEnd, appendEvents, commitStep, readTurn, Superseded, takeOver } from './turn-store.ts';
import type { CallOrder, Ending, Entry, Fence, StepResult, Turn, TurnServices } from './types.ts';

const PROVIDER_ATTEMPTS = 4;
const LONGEST_WAIT_SECONDS = 60;
const COMPLETED: Ending = { status: 'completed' };

const cutShort: Partial<Record<FinishReason, Ending>> = {
  length: { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } },
  content_filter: { status: 'incomplete', incomplete_details: { reason: 'content_filter' } },
};

/** Closes what an earlier attempt left half written. None of that attempt's items is in the answer. */
async function recoverOutput(services: TurnServices, turn: Turn): Promise<void> {
  const items = replayItems(await readEvents(services, turn.id));
  turn.state.nextIndex = items.length;
  const events = halfWritten(items).flatMap(([index, item]) => closeItem(index, item, 'incomplete'));
  if (events.length > 0) await appendEvents(services, turn, events);
}

async function commit(services: TurnServices, turn: Turn, events: EventBody[]): Promise<StepResult> {
  await commitStep(services, turn, events);
  return { calls: await orderCalls(services, { ...turn, step: turn.step + 1, attempt: 1 }) };
}

function waitsForCaller({ state }: Turn): boolean {
  return state.awaitsCaller || state.awaitingApproval.length > 0;
}

function endingOf(
  { state }: Turn,
  { maxSteps }: Toolbox,
  { finish, output }: ModelResult,
): Ending | undefined {
  if (cutShort[finish]) return cutShort[finish];
  if (!output.some(({ type }) => type === 'tool_call')) return COMPLETED;
  return state.modelCalls < maxSteps
    ? undefined
    : { status: 'incomplete', incomplete_details: { reason: 'max_steps' } };
}

async function askModel(
  services: TurnServices,
  turn: Turn,
  toolbox: Toolbox,
  stop: AbortController,
): Promise<StepResult> {
  const { state } = turn;
  const stream = new OutputStream(services, turn, (error) => stop.abort(error));
  const signal = AbortSignal.any([stop.signal, Context.current().cancellationSignal]);
  const result = await callModel(services, turn, toolbox, { stream, signal }).catch(
    async (error: unknown) => {
      await stream.end();
      throw error;
    },
  );
  const events = await stream.end(cutShort[result.finish] ? 'incomplete' : 'completed');
  state.modelCalls++;
  for (const key of Object.keys(state.usage) as (keyof Usage)[]) state.usage[key] += result.usage[key];

  const entries: Entry[] = result.output.map((item, place) => ({
    ...item,
    itemId: stream.itemIds.get(place),
  }));
  const calls = entries.filter((entry) => entry.type === 'tool_call');
  state.entries.push(...entries.filter((entry) => entry.type !== 'tool_call'));
  const ending = endingOf(turn, toolbox, result);
  if (ending) return finishTurn(services, turn, ending, events);

  state.entries.push(...calls);
  events.push(...addCalls(turn, toolbox, calls));
  const isDone = state.running.length === 0 && waitsForCaller(turn);
  return isDone ? finishTurn(services, turn, COMPLETED, events) : commit(services, turn, events);
}

async function advance(
  services: TurnServices,
  turn: Turn,
  ran: CallOrder[],
  stop: AbortController,
): Promise<StepResult> {
  if (turn.status === 'queued') {
    turn.status = 'in_progress';
    await appendEvents(services, turn, [{ type: 'response.in_progress', response: toResponse(turn) }]);
  }
  if (turn.attempt > 1) await recoverOutput(services, turn);
  await collectOutcomes(services, turn, ran);
  absorbOutcomes(turn);
  if (waitsForCaller(turn)) return finishTurn(services, turn, COMPLETED, []);

  const toolbox = await openToolbox(services, turn.request.turn, turn.state.memory);
  if (turn.step === 0 && turn.request.approved.length > 0)
    return commit(services, turn, addApprovedCalls(turn, toolbox));
  return askModel(services, turn, toolbox, stop);
}

/** A provider that is busy gets a few more attempts, which Temporal spaces. Any other refusal fails the turn. */
function retryOrFail(
  services: TurnServices,
  id: string,
  fence: Fence,
  error: TenonError,
): Promise<StepResult> {
  const { code, message, retryAfter = 2 ** fence.attempt / 4 } = error;
  if (isTransient(error) && fence.attempt < PROVIDER_ATTEMPTS && retryAfter <= LONGEST_WAIT_SECONDS) {
    throw new TenonError(code, message, { retryAfter });
  }
  return stopTurn(services, id, { status: 'failed', error: { code, message } }, fence);
}

/**
 * Activity: takes in the outcomes of the calls that `ran`, asks the model once, and commits what it said together
 * with the calls to run next, or with the turn's end.
 */
export async function takeStep(
  services: TurnServices,
  id: string,
  step: number,
  ran: CallOrder[],
): Promise<StepResult> {
  const fence = { step, attempt: Context.current().info.attempt };
  using stop = abortAtEnd(services, id);
  if (fence.attempt > 1) await takeOver(services, id, fence);
  const turn = await readTurn(services, id);
  if ('ended' in turn) return turn;
  try {
    if (turn.step > step) return { calls: await orderCalls(services, turn) };
    return await advance(services, { ...turn, ...fence }, ran, stop);
  } catch (error) {
    if (error instanceof TenonError) return retryOrFail(services, id, fence, error);
    const latest = error instanceof Superseded && (await readTurn(services, id));
    if (latest && 'ended' in latest) return latest;
    throw error;
  }
}
