import { notify } from '../../infra/database/notifications.ts';
import { preparedIn } from '../../infra/database/database.ts';
import { mark } from '../../infra/telemetry/observe.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { AgentResponse, EventBody } from '../../sdk/contracts/responses.ts';
import { endTurn, extras } from '../agents/memory.ts';
import { cancelApplicationCalls } from '../applications/calls.ts';
import { eventValues } from '../webhooks/emit.ts';
import { requestApprovals } from './approvals.ts';
import { absorbOutcomes } from './call-items.ts';
import { readEvents } from './event-log.ts';
import { withoutImages } from './history.ts';
import { closeItem, halfWritten, replayItems } from './item-events.ts';
import { nowInSeconds, toResponse, toResponseUsage } from './response.ts';
import { packOutput } from './sealing.ts';
import { endTopic, readTurn, stopTopic, Superseded, write, writeStatement } from './turn-store.ts';
import type { Ended, Ending, Entry, Fence, Turn, TurnServices } from './types.ts';

/** The answer, the history, the approvals, the webhooks and the erasing of what must not be kept are one commit. */
const FINISH = writeStatement({
  set: `status = $6, error_code = $7, result = $8, transcript = $9, history_end = $10, input_tokens = $11,
    output_tokens = $12, request = null, state = null, outcomes = '{}', completed_at = now()`,
  rest: `,
    remembered as (
      update conversations set memory = $13 from turn where conversations.id = conversation_id and $13::text is not null
    ), asked as (
      insert into approvals select asked.id, conversation_id, call, to_timestamp(expires)
      from turn, json_to_recordset($14) as asked (id text, call text, expires bigint)
    )
    select pg_notify('tenon', id), pg_notify('tenon', $15), emit_webhook($16, $17, $18, $19, $20) from turn`,
});

function toFinalResponse(turn: Turn, ending: Ending): AgentResponse {
  const { memory, usage } = turn.state;
  const isCompleted = ending.status === 'completed';
  return {
    ...toResponse(turn),
    ...extras(memory, isCompleted ? 'completed' : 'failed'),
    ...ending,
    completed_at: isCompleted ? nowInSeconds() : null,
    usage: toResponseUsage(usage),
  };
}

/** A message that the provider refused outright is left out, or it would spoil every later turn too. */
function toTranscript({ request, state }: Turn, { error }: Ending): Entry[] {
  const isRefused = error?.code === 'PROVIDER_REJECTED' && state.modelCalls === 0;
  const input = request.input.filter(({ type }) => !isRefused || type !== 'message');
  return [...input.map(withoutImages), ...state.entries];
}

function finishedEvent({ id, request }: Turn, { status, error }: Ending): unknown[] {
  const { accountId, tenantId, userHash, agentId } = request.turn;
  return eventValues(accountId, 'response.finished', {
    tenantId,
    userHash,
    agentId,
    conversationId: request.conversationId,
    responseId: id,
    status,
    errorCode: error?.code ?? null,
  });
}

/** Ends the turn, after these last events. */
export async function finishTurn(
  services: TurnServices,
  turn: Turn,
  ending: Ending,
  events: EventBody[],
): Promise<Ended> {
  const { id, request, state } = turn;
  const { status } = ending;
  const stored = request.settings.store;
  const approvals = status === 'completed' ? requestApprovals(services, turn) : { events: [], rows: [] };
  const response = toFinalResponse(turn, ending);
  const type =
    status === 'completed' || status === 'failed' ? (`response.${status}` as const) : 'response.incomplete';
  const transcript = stored ? stringifyJson(toTranscript(turn, ending)) : null;
  const errorCode = ending.error?.code ?? null;
  await write(
    services,
    turn,
    FINISH,
    [...events, ...approvals.events, { type, response }],
    [
      status,
      errorCode,
      packOutput(services.vault, { id, stored }, stringifyJson(response)),
      transcript,
      (request.parent?.historyEnd ?? 0) + (transcript?.length ?? 0),
      state.usage.inputTokens,
      state.usage.outputTokens,
      stored ? stringifyJson(endTurn(state.memory)) : null,
      JSON.stringify(approvals.rows),
      endTopic(id),
      ...finishedEvent(turn, ending),
    ],
  );
  const { accountId, tenantId } = request.turn;
  const facts = { accountId, tenantId, responseId: id, errorCode };
  mark({ kind: 'turn', name: status, ...facts });
  if (errorCode) services.log.info(facts, 'a turn failed');
  return { ended: status, errorCode };
}

/** Closes what the log shows as half written. A user who stopped an answer keeps what they saw of it. */
async function closeOutput(services: TurnServices, turn: Turn, { status }: Ending): Promise<EventBody[]> {
  const open = halfWritten(replayItems(await readEvents(services, turn.id)));
  for (const [, item] of open) {
    if (status !== 'cancelled' || item.type !== 'message') continue;
    const text = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
    turn.state.output.push(item);
    turn.state.entries.push({
      type: 'message',
      role: 'assistant',
      content: [{ type: 'text', text }],
      itemId: item.id,
    });
  }
  return open.flatMap(([index, item]) => closeItem(index, item, 'incomplete'));
}

/**
 * Ends a turn wherever it stands, from any process, and stops its work. A turn that has ended stays as it is.
 * With a fence, only that attempt may do so.
 */
export async function stopTurn(
  services: TurnServices,
  id: string,
  ending: Ending,
  fence?: Fence,
): Promise<Ended> {
  const ended = await services.db.transaction().execute(async (transaction) => {
    await transaction.selectFrom('responses').select('id').where('id', '=', id).forNoKeyUpdate().execute();
    const locked = { ...services, prepared: preparedIn(transaction) };
    const turn = await readTurn(locked, id);
    if ('ended' in turn) return turn;
    if (fence && (fence.step !== turn.step || fence.attempt !== turn.attempt)) throw new Superseded();
    const events = [...absorbOutcomes(turn), ...(await closeOutput(locked, turn, ending))];
    await notify(transaction, stopTopic(id));
    return finishTurn(locked, turn, ending, events);
  });
  await cancelApplicationCalls(services, id);
  return ended;
}

/** Activity, and the sweeper's last word: fails a turn whose workflow cannot go on. */
export function abandonTurn(services: TurnServices, id: string): Promise<Ended> {
  const message = 'This turn was interrupted and could not go on. Send the message again.';
  return stopTurn(services, id, { status: 'failed', error: { code: 'RESPONSE_INTERRUPTED', message } });
}
