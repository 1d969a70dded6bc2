import { prepareCall, readCall, runCall } from '../agents/calls.ts';
import { unknownOutcome } from '../agents/outcomes.ts';
import type { CallContext, ToolOutcome } from '../agents/types.ts';
import { cancelApplicationCalls } from '../applications/calls.ts';
import { toMcpCall } from './call-items.ts';
import { callKeyOf } from './ids.ts';
import { done } from './item-events.ts';
import { abortAtEnd, hasEnded, readTurn, saveOutcome, Superseded } from './turn-store.ts';
import type { CallOrder, RunningCall, Turn, TurnServices } from './types.ts';

function contextOf({ id, request }: Turn, { index }: RunningCall): CallContext {
  return { conversationId: request.conversationId, responseId: id, idempotencyKey: callKeyOf(id, index) };
}

function unanswered({ state, outcomes }: Turn): RunningCall[] {
  return state.running.filter(({ index }) => !outcomes[index]);
}

async function answer(
  services: TurnServices,
  turn: Turn,
  running: RunningCall,
  outcome: ToolOutcome,
): Promise<void> {
  await saveOutcome(
    services,
    turn,
    running.index,
    outcome,
    done(running.index, toMcpCall(turn, running, outcome)),
  );
  turn.outcomes[running.index] = outcome;
}

/** What the workflow is to run for a committed step. An application's call is entered in the ledger first. */
export async function orderCalls(services: TurnServices, turn: Turn): Promise<CallOrder[]> {
  const { turn: identity, secrets } = turn.request;
  const orders: CallOrder[] = [];
  for (const running of unanswered(turn)) {
    const { index, call } = running;
    if (call.target.kind === 'published') {
      orders.push({ index, isRead: call.sideEffectFree });
      continue;
    }
    const prepared = await prepareCall(services, identity, secrets, call, contextOf(turn, running));
    if ('id' in prepared) orders.push({ index, applicationCallId: prepared.id });
    else await answer(services, turn, running, prepared.outcome);
  }
  // A cancel that came before these calls were in the ledger has missed them.
  if (orders.some((order) => order.applicationCallId) && (await hasEnded(services, turn.id))) {
    await cancelApplicationCalls(services, turn.id);
    throw new Superseded();
  }
  return orders;
}

/** Gives an outcome to each call that still lacks one: an application's, or one whose activity was given up. */
export async function collectOutcomes(
  services: TurnServices,
  turn: Turn,
  orders: CallOrder[],
): Promise<void> {
  for (const running of unanswered(turn)) {
    const callId = orders.find(({ index }) => index === running.index)?.applicationCallId;
    const outcome = callId
      ? await readCall(services, turn.request.turn, running.call, callId)
      : unknownOutcome(running.call);
    await answer(services, turn, running, outcome);
  }
}

/** Activity: runs one published tool. The ledger gives another attempt the first one's result. */
export async function callTool(services: TurnServices, id: string, index: number): Promise<void> {
  // Only the turn's end stops a call. An attempt that Temporal has given up on goes on, as the next one waits for it.
  using end = abortAtEnd(services, id);
  const turn = await readTurn(services, id);
  if ('ended' in turn) return;
  const running = unanswered(turn).find((call) => call.index === index);
  if (!running) return;
  const context = { ...contextOf(turn, running), signal: end.signal };
  const outcome = await runCall(services, turn.request.turn, turn.request.secrets, running.call, context);
  await answer(services, turn, running, outcome).catch((error: unknown) => {
    if (!(error instanceof Superseded)) throw error;
  });
}
