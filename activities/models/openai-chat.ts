import type OpenAI from 'openai';
import { newId } from '../../infra/ids.ts';
import type { Endpoint, Send } from './adapter.ts';
import { createOpenAiClient, isReasoningModel, toCacheKey } from './openai-client.ts';
import { outputText } from './results.ts';
import type { ContentPart, FinishReason, HistoryItem, ModelRequest, OutputFormat, Usage } from './types.ts';

type Message = OpenAI.ChatCompletionMessageParam;
type Parameters = OpenAI.ChatCompletionCreateParamsStreaming;

/** Compatible servers stream reasoning under one of these names, and take it back under the same. */
const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta & {
  [Field in (typeof REASONING_FIELDS)[number]]?: string;
};

const UNANSWERED = '[The user wrote again before an answer was given.]';

function toPart(part: ContentPart): OpenAI.ChatCompletionContentPart {
  if (part.type !== 'image') return { type: 'text', text: part.text };
  return { type: 'image_url', image_url: { url: part.url, detail: part.detail } };
}

/** One step's reasoning, text and calls make one assistant message. */
function assistantMessage(messages: Message[]): OpenAI.ChatCompletionAssistantMessageParam {
  if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', content: null });
  return messages.at(-1) as OpenAI.ChatCompletionAssistantMessageParam;
}

/** Chat templates such as Gemma's and Mistral's refuse a user's message after another, or after a tool's result. */
function appendUser(messages: Message[], parts: OpenAI.ChatCompletionContentPart[]): void {
  const last = messages.at(-1);
  if (last?.role === 'tool') messages.push({ role: 'assistant', content: UNANSWERED });
  if (last?.role === 'user') {
    messages.pop();
    parts.unshift(
      ...(typeof last.content === 'string' ? [toPart({ type: 'text', text: last.content })] : last.content),
    );
  }
  const texts = parts.flatMap((part) => (part.type === 'text' ? part.text : []));
  messages.push({ role: 'user', content: texts.length === parts.length ? texts.join('\n\n') : parts });
}

function append(messages: Message[], item: HistoryItem): void {
  if (item.type === 'tool_result') {
    messages.push({ role: 'tool', tool_call_id: item.callId, content: item.output });
  } else if (item.type === 'tool_call') {
    const call = { name: item.name, arguments: item.arguments };
    (assistantMessage(messages).tool_calls ??= []).push({
      type: 'function',
      id: item.callId,
      function: call,
    });
  } else if (item.type === 'reasoning') {
    Object.assign(assistantMessage(messages), { [JSON.parse(item.state)]: item.summary });
  } else if (item.role === 'assistant') {
    const message = assistantMessage(messages);
    message.content = [message.content, outputText([item])].filter(Boolean).join('\n\n');
  } else if (item.role === 'user') {
    appendUser(messages, item.content.map(toPart));
  } else if (messages[0]?.role === 'system') {
    // Many chat templates allow only one system message, at the start.
    messages[0].content += `\n\n${outputText([item])}`;
  } else {
    messages.unshift({ role: 'system', content: outputText([item]) });
  }
}

function toFormat(format: OutputFormat): Parameters['response_format'] {
  if (format.type === 'json_object') return format;
  const { type, ...json_schema } = format;
  return { type, json_schema };
}

function tuning(model: string, request: ModelRequest): Partial<Parameters> {
  if (isReasoningModel(model)) {
    return {
      max_completion_tokens: request.maxOutputTokens,
      // OpenAI's recent models refuse an effort together with tools in this protocol.
      reasoning_effort: request.tools ? undefined : request.reasoning?.effort,
      prompt_cache_key: toCacheKey(request.cacheKey),
    };
  }
  return {
    max_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    top_p: request.topP,
    presence_penalty: request.presencePenalty,
    frequency_penalty: request.frequencyPenalty,
  };
}

function toParameters(model: string, request: ModelRequest): Parameters {
  const { instructions, toolChoice, format } = request;
  const messages: Message[] = instructions ? [{ role: 'system', content: instructions }] : [];
  for (const item of request.history) append(messages, item);
  return {
    model,
    stream: true,
    stream_options: { include_usage: true },
    store: false,
    messages,
    tools: request.tools?.map(({ inputSchema, name, description, strict }) => ({
      type: 'function',
      function: { name, description, strict, parameters: inputSchema },
    })),
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', function: toolChoice } : toolChoice,
    parallel_tool_calls: request.parallelToolCalls,
    response_format: format && toFormat(format),
    ...tuning(model, request),
  };
}

function toUsage(usage: OpenAI.CompletionUsage | undefined): Usage {
  return {
    inputTokens: usage?.prompt_tokens ?? 0,
    cachedInputTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
    outputTokens: usage?.completion_tokens ?? 0,
    reasoningTokens: usage?.completion_tokens_details?.reasoning_tokens ?? 0,
  };
}

type Calls = { index: number; id: string; name: string; text: string }[];

/** The pieces of parallel calls may come interleaved, so calls are reported only at the end. */
function collectCalls(calls: Calls, pieces: Delta['tool_calls']): void {
  for (const { index, id, function: piece } of pieces ?? []) {
    let call = calls.findLast((candidate) => candidate.index === index);
    // Ollama can give every call of a reply the same index.
    if (!call || (id && id !== call.id && piece?.name && call.name)) {
      calls.push((call = { index, id: id || newId('call'), name: '', text: '' }));
    }
    call.name ||= piece?.name ?? '';
    call.text += piece?.arguments ?? '';
  }
}

export function connect(endpoint: Endpoint): Send {
  const client = createOpenAiClient(endpoint);
  return async (model, request, output, signal) => {
    const calls: Calls = [];
    let finish: FinishReason | undefined;
    let usage: OpenAI.CompletionUsage | undefined;
    for await (const chunk of await client.chat.completions.create(toParameters(model, request), {
      signal,
    })) {
      usage = chunk.usage ?? usage;
      const choice = chunk.choices?.[0];
      const delta: Delta = choice?.delta ?? {};
      const field = REASONING_FIELDS.find((name) => delta[name]);
      if (field) {
        output.think(delta[field]);
        output.keepReasoning(field);
      }
      output.write('text', delta.content);
      output.write('refusal', delta.refusal);
      collectCalls(calls, delta.tool_calls);
      const reason = choice?.finish_reason;
      if (reason) finish = reason === 'length' || reason === 'content_filter' ? reason : 'stop';
    }
    if (!finish) return undefined;
    for (const { id, name, text } of calls) output.callTool(id, name, text);
    return { finish, usage: toUsage(usage) };
  };
}
