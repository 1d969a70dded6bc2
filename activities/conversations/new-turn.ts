import pg from 'pg';
import { preparedIn } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import { deliver, toLetter, type Letter } from '../../infra/temporal/outbox.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { ResponseRequest } from '../../sdk/contracts/response-request.ts';
import type { AgentResponse, EventBody, TurnInput } from '../../sdk/contracts/responses.ts';
import type { Caller } from '../accounts/caller.ts';
import { beginTurn } from '../agents/memory.ts';
import type { Admission, Memory } from '../agents/types.ts';
import { spendApprovals } from './approvals.ts';
import { requireCapacity } from './capacity.ts';
import { toBatch } from './event-log.ts';
import { matchResults } from './history.ts';
import { isItemOf } from './ids.ts';
import { readInput, type ReadInput } from './input.ts';
import { toOptions } from './model-call.ts';
import { conversationBusy, findPosition, noSuchConversation, type Position } from './position.ts';
import { nowInSeconds, toResponse, toSettings } from './response.ts';
import { sealJson } from './sealing.ts';
import type { Turn, TurnBody, TurnRequest, TurnServices, TurnState } from './types.ts';

const TITLE_LENGTH = 80;

export interface Hashes {
  dedupeKey: string | null;
  requestHash: string;
}

interface NewTurn extends Pick<Turn, 'id' | 'status' | 'request' | 'state'>, Hashes {
  position: Position;
  shown: TurnInput[];
  letter: Letter;
}

/** One commit opens the turn, logs its first events, drops the approvals that it passes over, and orders its workflow. */
const INSERT_TURN = `
  with created as (
    insert into conversations (id, account_id, tenant_id, user_hash, agent_id, stored, email, title)
    select $2, $3, $4, $5, $6, $7, $8, $9 where $10
  ), continued as (
    update conversations set updated_at = now(), title = coalesce(title, $9) where id = $2 and not $10
  ), passed_over as (
    delete from approvals where conversation_id = $2 and not $10
  ), response as (
    insert into responses (id, conversation_id, account_id, tenant_id, user_hash, agent_id, stored, position, parent_id,
      revision, dedupe_key, request_hash, status, request, state, input, event_count)
    values ($1, $2, $3, $4, $5, $6, $7, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)
  ), events as (
    insert into response_events values ($1, $20, $21)
  )
  insert into outbox (id, workflow_id, command) values ($22, $1, $23)`;

function titleOf(shown: TurnInput[]): string | null {
  const parts = shown.flatMap((item) => (item.type === 'message' ? item.content : []));
  const text = parts.find((part) => part.type === 'input_text')?.text ?? '';
  const line = text
    .slice(0, 1000)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return [...line].slice(0, TITLE_LENGTH).join('') || null;
}

async function insertTurn(services: TurnServices, turn: NewTurn): Promise<void> {
  const { id, request, position, letter } = turn;
  const { accountId, tenantId, userHash, agentId, email, revision } = request.turn;
  const { store, background } = request.settings;
  const response = toResponse(turn);
  const events: EventBody[] = [{ type: 'response.created', response }];
  if (!background) events.push({ type: 'response.in_progress', response });
  const values = [
    [id, position.conversationId, accountId, tenantId, userHash, agentId, store],
    [email, store ? titleOf(turn.shown) : null, position.isNew],
    [position.position, position.parent?.id, revision, turn.dedupeKey, turn.requestHash, turn.status],
    [sealJson(services.vault, id, 'request', request), sealJson(services.vault, id, 'state', turn.state)],
    [store ? stringifyJson(turn.shown) : null, events.length, toBatch(services, turn, events)],
    [letter.id, letter.command],
  ];
  await services.prepared(INSERT_TURN, values.flat()).catch((error: unknown) => {
    const constraint = error instanceof pg.DatabaseError ? error.constraint : undefined;
    if (constraint === 'one_turn_at_a_time') throw conversationBusy(position.conversationId);
    throw constraint?.endsWith('_fkey') ? noSuchConversation() : error;
  });
}

/** Each function output must answer a call in the input, or one that the previous response left to the caller. */
function checkInput(request: ResponseRequest, { entries, answers }: ReadInput, position: Position): void {
  const hasContent = entries.some(
    (entry) =>
      entry.type !== 'message' || entry.content.some((part) => part.type === 'image' || part.text.trim()),
  );
  if (!hasContent && answers.length === 0) throw new TenonError('INVALID_REQUEST', 'input: Send a message.');
  const outputs = request.input.filter((item) => item.type === 'function_call_output');
  if (outputs.length === 0) return;
  const left = [...matchResults(position.parentEntries())].flatMap(([call, result]) =>
    !result && isItemOf('function_call', call.itemId) ? [call] : [],
  );
  const calls = new Set(
    [...left, ...entries].flatMap((entry) => (entry.type === 'tool_call' ? [entry.callId] : [])),
  );
  const stray = outputs.find(({ call_id }) => !calls.has(call_id));
  if (stray)
    throw new TenonError('INVALID_REQUEST', `No function call "${stray.call_id}" is waiting for an output.`);
}

function firstState(memory: Memory): TurnState {
  return {
    memory,
    entries: [],
    output: [],
    nextIndex: 0,
    usage: { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, reasoningTokens: 0 },
    modelCalls: 0,
    toolCalls: 0,
    prunedEntries: 0,
    running: [],
    awaitingApproval: [],
    awaitsCaller: false,
  };
}

function toTurnRequest(
  admission: Admission,
  body: TurnBody,
  position: Position,
  input: ReadInput,
): TurnRequest {
  const settings = toSettings(body);
  if (settings.background && !settings.store) {
    throw new TenonError('INVALID_REQUEST', 'A background response must be stored, or nobody could read it.');
  }
  return {
    ...admission,
    conversationId: position.conversationId,
    createdAt: nowInSeconds(),
    settings,
    options: toOptions(body),
    showsReasoningState: !settings.store || !!body.include?.includes('reasoning.encrypted_content'),
    parent: position.parent,
    input: input.entries,
    approved: [],
  };
}

/** Stores a new turn and starts its workflow. It does not wait for Temporal, which the outbox will reach. */
export async function createTurn(
  services: TurnServices,
  caller: Caller,
  admission: Admission,
  body: TurnBody,
  hashes: Hashes,
): Promise<AgentResponse> {
  const { accountId, tenantId, agentId } = admission.turn;
  const [position] = await Promise.all([
    findPosition(services, admission.turn, body),
    requireCapacity(services, admission.turn),
  ]);
  const input = await readInput(services, admission.turn, body.input);
  checkInput(body, input, position);
  const context = {
    pageContext: body.page_context ?? undefined,
    hostSearchContext: body.host_search_context ?? undefined,
  };
  const id = newId('resp');
  const turn: NewTurn = {
    ...hashes,
    id,
    status: body.background ? 'queued' : 'in_progress',
    request: toTurnRequest(admission, body, position, input),
    state: firstState(await beginTurn(services, admission.turn, position.memory, context)),
    position,
    shown: input.shown,
    letter: toLetter({ start: 'responseTurn', workflowId: id, accountId, tenantId, agentId }),
  };
  if (input.answers.length === 0) await insertTurn(services, turn);
  else {
    await services.db.transaction().execute(async (transaction) => {
      await spendApprovals(services, transaction, caller, turn.request, input);
      await insertTurn({ ...services, prepared: preparedIn(transaction) }, turn);
    });
  }
  void deliver(services, turn.letter);
  return toResponse(turn);
}
