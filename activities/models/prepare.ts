import { stringifyJson, withExactNumbers } from '../../sdk/contracts/json.ts';
import { aliasNames, aliasSchema, type AliasedSchema } from '../../sdk/tool-aliases.ts';
import { readArguments } from './results.ts';
import type { HistoryItem, ModelRequest, ModelTool, ToolCallItem } from './types.ts';

/** The shortest limit among the providers: that of Chat Completions. */
const CALL_ID_LENGTH = 40;

const schemas = new WeakMap<object, AliasedSchema>();

/** The providers' SDKs write with `JSON.stringify`, which takes no `bigint`. */
function forProvider<Schema>(schema: Schema): Schema {
  return withExactNumbers(stringifyJson(schema));
}

function schemaOf({ inputSchema }: ModelTool): AliasedSchema {
  if (!schemas.has(inputSchema)) {
    const aliased = aliasSchema(inputSchema);
    schemas.set(inputSchema, { ...aliased, schema: forProvider(aliased.schema) });
  }
  return schemas.get(inputSchema)!;
}

/** Malformed arguments stay as they are, for the caller to report. */
function convert(call: ToolCallItem, tool: ModelTool | undefined, direction: 'alias' | 'restore'): string {
  if (!tool || !schemaOf(tool).changesInput) return call.arguments;
  const read = readArguments(call);
  return read.ok ? stringifyJson(schemaOf(tool)[direction](read.input)) : call.arguments;
}

/** Providers refuse another model's reasoning, and reasoning that nothing of the assistant's follows. */
function withOwnReasoning(history: HistoryItem[], model: string): HistoryItem[] {
  let isFollowed = false;
  const kept = history.toReversed().flatMap((item): HistoryItem[] => {
    if (item.type !== 'reasoning') {
      isFollowed = item.type === 'tool_call' || (item.type === 'message' && item.role === 'assistant');
      return [item];
    }
    const isOwn = item.state.startsWith(`${model}\n`);
    return isOwn && isFollowed ? [{ ...item, state: item.state.slice(model.length + 1) }] : [];
  });
  return kept.reverse();
}

/** OpenAI refuses JSON mode unless a message asks for JSON, and Anthropic has no such mode. */
function withJsonInstruction({ history, format }: ModelRequest): HistoryItem[] {
  if (format?.type !== 'json_object') return history;
  const text = 'Answer with one JSON object and nothing else.';
  return [{ type: 'message', role: 'system', content: [{ type: 'text', text }] }, ...history];
}

export interface PreparedRequest {
  request: ModelRequest;
  /** Gives a call from the provider its real name and arguments. */
  restore(call: ToolCallItem): ToolCallItem;
}

/** Replaces whatever a provider would refuse: names, schemas, call ids and options that need tools. */
export function prepareRequest(request: ModelRequest, model: string): PreparedRequest {
  const tools = new Map(request.tools?.map((tool) => [tool.name, tool]));
  const calls = request.history.filter((item) => item.type === 'tool_call');
  const names = aliasNames([...tools.keys(), ...calls.map((call) => call.name)]);
  const ids = aliasNames(
    calls.map((call) => call.callId),
    CALL_ID_LENGTH,
  );
  const history = withOwnReasoning(withJsonInstruction(request), model).map((item): HistoryItem => {
    if (item.type === 'tool_result') return { ...item, callId: ids.alias(item.callId) };
    if (item.type !== 'tool_call') return item;
    // Servers that parse earlier calls refuse a malformed one. Its result says what was wrong.
    const text = readArguments(item).ok ? convert(item, tools.get(item.name), 'alias') : '';
    return { ...item, callId: ids.alias(item.callId), name: names.alias(item.name), arguments: text || '{}' };
  });
  const { toolChoice, parallelToolCalls, tools: _tools, ...rest } = request;
  const toolOptions = tools.size > 0 && {
    tools: [...tools.values()].map((tool) => ({
      ...tool,
      name: names.alias(tool.name),
      inputSchema: schemaOf(tool).schema,
    })),
    toolChoice: typeof toolChoice === 'object' ? { name: names.alias(toolChoice.name) } : toolChoice,
    parallelToolCalls,
  };
  return {
    request: { ...rest, ...toolOptions, format: rest.format && forProvider(rest.format), history },
    restore(call) {
      const name = names.restore(call.name);
      return { ...call, name, arguments: convert(call, tools.get(name), 'restore') };
    },
  };
}
