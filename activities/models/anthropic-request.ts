import type Anthropic from '@anthropic-ai/sdk';
import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import { stringifyJson, withExactNumbers } from '../../sdk/contracts/json.ts';
import { NumberScale } from '../../sdk/contracts/number-scale.ts';
import { withValidThinking, type Turn } from './anthropic-thinking.ts';
import { outputText } from './results.ts';
import type { ContentPart, HistoryItem, MessageItem, ModelRequest } from './types.ts';

type Block = Anthropic.ContentBlockParam;
type Parameters = Anthropic.MessageCreateParamsStreaming;

/** The API wants a limit. Every current model allows this one. */
const DEFAULT_OUTPUT_TOKENS = 16_000;
const CACHED = { type: 'ephemeral' } as const;
const WITHOUT_ADAPTIVE_THINKING = /claude-(?:3|\w+-4(?:-[015])?(?:-\d{8})?$)/;
/** Claude 5.1 and later. */
const WITHOUT_FORCED_CALLS = /claude-[a-z]+-(?:5-\d(?!\d)|[6-9])/;

function toBlocks(part: ContentPart): Block[] {
  // The API refuses a block of nothing but white space.
  if (part.type !== 'image') return part.text.trim() ? [{ type: 'text', text: part.text }] : [];
  const [prefix, type] = /^data:([^;,]+);base64,/.exec(part.url) ?? [];
  if (!prefix) return [{ type: 'image', source: { type: 'url', url: part.url } }];
  const media_type = type as Anthropic.Base64ImageSource['media_type'];
  return [{ type: 'image', source: { type: 'base64', media_type, data: part.url.slice(prefix.length) } }];
}

/** The SDK serialises with `JSON.stringify`, so a long integer has to be raw JSON to keep its digits. */
function toToolInput(text: string): unknown {
  return text.trimStart().startsWith('{') ? withExactNumbers(text) : {};
}

function toTurn(item: HistoryItem): Turn {
  switch (item.type) {
    case 'reasoning':
      return { role: 'assistant', content: [JSON.parse(item.state)] };
    case 'tool_call': {
      const input = toToolInput(item.arguments);
      return { role: 'assistant', content: [{ type: 'tool_use', id: item.callId, name: item.name, input }] };
    }
    case 'tool_result': {
      const result = { tool_use_id: item.callId, content: item.output, is_error: item.isError };
      return { role: 'user', content: [{ type: 'tool_result', ...result }] };
    }
    case 'message':
      return {
        role: item.role === 'assistant' ? item.role : 'user',
        content: item.content.flatMap(toBlocks),
      };
  }
}

/** Joins neighbours of one role, which puts all results of parallel calls in one message, as the API demands. */
function toTurns(history: HistoryItem[]): Turn[] {
  const turns: Turn[] = [];
  for (const turn of history.map(toTurn).filter(({ content }) => content.length > 0)) {
    if (turns.at(-1)?.role === turn.role) turns.at(-1)!.content.push(...turn.content);
    else turns.push(turn);
  }
  // Current models refuse a history that ends with their own message.
  if (turns.at(-1)?.role === 'assistant')
    turns.push({ role: 'user', content: [{ type: 'text', text: 'Go on.' }] });
  const rank = (block: Block): number => (block.type === 'tool_result' ? 0 : 1);
  for (const { content } of turns) content.sort((left, right) => rank(left) - rank(right));
  return turns;
}

function toSystem({ instructions, format }: ModelRequest, leading: MessageItem[]): Parameters['system'] {
  const looseSchema = format?.type === 'json_schema' && !format.strict && stringifyJson(format.schema);
  const text = [
    instructions,
    ...leading.map((message) => outputText([message])),
    looseSchema && `Answer with JSON that fits this schema, and nothing else:\n${looseSchema}`,
  ]
    .filter(Boolean)
    .join('\n\n');
  return text.trim() ? [{ type: 'text', text, cache_control: CACHED }] : undefined;
}

function toToolChoice({ toolChoice = 'auto', parallelToolCalls }: ModelRequest): Anthropic.ToolChoice {
  if (toolChoice === 'none') return { type: 'none' };
  const parallel = parallelToolCalls === false && { disable_parallel_tool_use: true };
  if (typeof toolChoice === 'object') return { type: 'tool', name: toolChoice.name, ...parallel };
  return { type: toolChoice === 'required' ? 'any' : 'auto', ...parallel };
}

function isForced({ toolChoice }: ModelRequest): boolean {
  return toolChoice === 'required' || typeof toolChoice === 'object';
}

/** For a model that refuses to be forced. */
function askingForCall({ toolChoice, history, ...rest }: ModelRequest): ModelRequest {
  const wanted = typeof toolChoice === 'object' ? `the tool ${toolChoice.name}` : 'one of your tools';
  const content = [{ type: 'text' as const, text: `Answer by calling ${wanted}.` }];
  return { ...rest, history: [...history, { type: 'message', role: 'user', content }] };
}

function effortOf(model: string, request: ModelRequest): Anthropic.OutputConfig['effort'] {
  const { reasoning } = request;
  // Thinking cannot be combined with a forced call.
  if (isForced(request) || WITHOUT_ADAPTIVE_THINKING.test(model) || reasoning?.effort === 'none')
    return undefined;
  return reasoning?.effort === 'minimal' ? 'low' : reasoning?.effort;
}

/** The SDK's own reduction to what Anthropic enforces. It would round a long integer. */
function toStrictSchema(schema: object): Record<string, unknown> {
  const scale = new NumberScale(schema);
  return withExactNumbers(scale.quote(transformJSONSchema(scale.schema)));
}

/** `prefix` is what the reply's thinking will be bound to. */
export function toParameters(model: string, asked: ModelRequest): { parameters: Parameters; prefix: string } {
  const request = isForced(asked) && WITHOUT_FORCED_CALLS.test(model) ? askingForCall(asked) : asked;
  const { history, tools, format } = request;
  const start = history.findIndex((item) => item.type !== 'message' || item.role !== 'system');
  const effort = effortOf(model, request);
  const schema = format?.type === 'json_schema' && format.strict ? toStrictSchema(format.schema) : undefined;
  const preamble = {
    system: toSystem(request, history.slice(0, Math.max(start, 0)) as MessageItem[]),
    tools: tools?.map(({ name, description, inputSchema }) => ({
      name,
      description,
      input_schema: inputSchema as Anthropic.Tool.InputSchema,
    })),
  };
  const { messages, prefix } = withValidThinking(preamble, toTurns(history.slice(Math.max(start, 0))));
  const parameters: Parameters = {
    model,
    stream: true,
    max_tokens: request.maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS,
    ...preamble,
    messages,
    // Writing to the cache costs extra, so the messages are marked only when they will be sent again.
    cache_control: request.cacheKey ? CACHED : undefined,
    tool_choice: tools && toToolChoice(request),
    thinking: effort
      ? { type: 'adaptive', ...(request.reasoning?.summary && { display: 'summarized' }) }
      : undefined,
    output_config:
      effort || schema ? { effort, format: schema && { type: 'json_schema', schema } } : undefined,
  };
  return { parameters, prefix };
}
