import { turnLimits } from '../../sdk/contracts/limits.ts';
import type { EventBody, FunctionCall, McpCall } from '../../sdk/contracts/responses.ts';
import { absorb } from '../agents/memory.ts';
import { unknownOutcome } from '../agents/outcomes.ts';
import type { Plan, Toolbox, ToolOutcome } from '../agents/types.ts';
import type { ToolCallItem } from '../models/types.ts';
import { itemIdOf } from './ids.ts';
import { added, done } from './item-events.ts';
import { isCallersFunction } from './model-call.ts';
import type { Entry, RunningCall, Turn } from './types.ts';

type CallEntry = ToolCallItem & Entry;
type Labels = Pick<RunningCall['call'], 'name' | 'title' | 'server' | 'arguments'>;
type Shown = Pick<RunningCall, 'index' | 'approvalId'> & { call: Labels };

const OVER_CALL_LIMIT: Plan = {
  kind: 'answered',
  internal: true,
  outcome: {
    output: 'This turn has used all its tool calls. Answer with what you have.',
    isError: true,
    effect: {},
  },
};

export function toServerTool(call: Labels): Pick<McpCall, 'name' | 'title' | 'server_label' | 'arguments'> {
  return { name: call.name, title: call.title, server_label: call.server, arguments: call.arguments };
}

/** A call as its caller sees it: in progress, or with its outcome. */
export function toMcpCall(turn: Turn, { index, call, approvalId }: Shown, outcome?: ToolOutcome): McpCall {
  const item: McpCall = {
    type: 'mcp_call',
    id: itemIdOf('mcp_call', turn.id, index),
    status: 'in_progress',
    ...toServerTool(call),
    approval_request_id: approvalId ?? null,
    output: null,
    error: null,
  };
  if (!outcome) return item;
  if (!outcome.isError) return { ...item, status: 'completed', output: outcome.output };
  return {
    ...item,
    status: 'failed',
    error: { type: 'mcp_tool_execution_error', code: outcome.errorCode, content: outcome.output },
  };
}

function addResult({ state }: Turn, callId: string, outcome: ToolOutcome, itemId?: string): void {
  state.entries.push({
    type: 'tool_result',
    callId,
    output: outcome.output,
    isError: outcome.isError,
    itemId,
  });
  state.memory = absorb(state.memory, outcome);
}

function addFunctionCall(turn: Turn, entry: CallEntry): EventBody[] {
  const { state } = turn;
  const { callId, name, arguments: input } = entry;
  const index = state.nextIndex++;
  entry.itemId = itemIdOf('function_call', turn.id, index);
  const item: FunctionCall = {
    type: 'function_call',
    id: entry.itemId,
    status: 'completed',
    call_id: callId,
    name,
    arguments: input,
  };
  const place = { item_id: item.id, output_index: index };
  state.output.push(item);
  state.awaitsCaller = true;
  return [
    added(index, { ...item, status: 'in_progress', arguments: '' }),
    { type: 'response.function_call_arguments.delta', ...place, delta: input },
    { type: 'response.function_call_arguments.done', ...place, name, arguments: input },
    done(index, item),
  ];
}

/** Acts on the plan for one call of the agent's own tools. */
function addServerCall(turn: Turn, entry: CallEntry, plan: Plan, approvalId?: string): EventBody[] {
  const { state } = turn;
  const { callId, name } = entry;
  if (plan.kind === 'call' && plan.approval && !approvalId) {
    state.awaitingApproval.push({ callId, call: plan.call, reason: plan.approval });
    return [];
  }
  if (plan.kind === 'answered' && plan.internal) {
    addResult(turn, callId, plan.outcome);
    return [];
  }
  const index = state.nextIndex++;
  const call =
    plan.kind === 'call' ? plan.call : { name, title: name, server: 'tenon', arguments: entry.arguments };
  const started = toMcpCall(turn, { index, call, approvalId });
  entry.itemId = started.id;
  if (plan.kind === 'call') {
    state.running.push({ index, callId, call: plan.call, approvalId });
    state.output.push(started);
    return [added(index, started)];
  }
  const refused = toMcpCall(turn, { index, call, approvalId }, plan.outcome);
  addResult(turn, callId, plan.outcome, refused.id);
  state.output.push(refused);
  return [added(index, started), done(index, refused)];
}

/** Decides what becomes of each call that the model made, and gives the events that announce them. */
export function addCalls(turn: Turn, toolbox: Toolbox, entries: CallEntry[]): EventBody[] {
  const own = entries.filter(({ name }) => !isCallersFunction(turn, name));
  const most = Math.min(turn.request.settings.max_tool_calls ?? Infinity, turnLimits.toolCalls);
  const room = Math.max(most - turn.state.toolCalls, 0);
  const plans = toolbox.plan(own.slice(0, room));
  turn.state.toolCalls += own.length;
  return entries.flatMap((entry) =>
    own.includes(entry)
      ? addServerCall(turn, entry, plans[own.indexOf(entry)] ?? OVER_CALL_LIMIT)
      : addFunctionCall(turn, entry),
  );
}

/** The calls themselves are in the history already, in the turn that asked for their approval. */
export function addApprovedCalls(turn: Turn, toolbox: Toolbox): EventBody[] {
  const { approved } = turn.request;
  const plans = toolbox.confirm(approved.map(({ call }) => call));
  return approved.flatMap(({ callId, call, approvalId }, place) =>
    addServerCall(
      turn,
      { type: 'tool_call', callId, name: call.name, arguments: call.arguments },
      plans[place]!,
      approvalId,
    ),
  );
}

/** Takes the outcomes of the running calls into the turn, in the model's order. Closes any call that has none. */
export function absorbOutcomes(turn: Turn): EventBody[] {
  const { state, outcomes } = turn;
  return state.running.splice(0).flatMap((running) => {
    const saved = outcomes[running.index];
    const outcome = saved ?? unknownOutcome(running.call);
    const item = toMcpCall(turn, running, outcome);
    if (!saved) item.status = 'incomplete';
    state.output = state.output.map((other) => (other.id === item.id ? item : other));
    addResult(turn, running.callId, outcome, item.id);
    return saved ? [] : [done(running.index, item)];
  });
}
