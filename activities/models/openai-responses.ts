import type OpenAI from 'openai';
import { APIError } from 'openai';
import type { Ending, Endpoint, Send } from './adapter.ts';
import { createOpenAiClient, isReasoningModel, toCacheKey } from './openai-client.ts';
import type { OutputWriter } from './output-writer.ts';
import { outputText } from './results.ts';
import type { ContentPart, FinishReason, HistoryItem, MessageItem, ModelRequest } from './types.ts';

type Parameters = OpenAI.Responses.ResponseCreateParamsStreaming;

/** The API refuses a lower `max_output_tokens`. */
const FEWEST_OUTPUT_TOKENS = 16;

function toPart(part: ContentPart): OpenAI.Responses.ResponseInputContent {
  if (part.type !== 'image') return { type: 'input_text', text: part.text };
  return { type: 'input_image', image_url: part.url, detail: part.detail ?? 'auto' };
}

function toInput(item: HistoryItem): OpenAI.Responses.ResponseInputItem {
  switch (item.type) {
    case 'reasoning':
      return JSON.parse(item.state);
    case 'tool_call':
      return { type: 'function_call', call_id: item.callId, name: item.name, arguments: item.arguments };
    case 'tool_result':
      return { type: 'function_call_output', call_id: item.callId, output: item.output };
    case 'message': {
      const content = item.role === 'assistant' ? outputText([item]) : item.content.map(toPart);
      return { type: 'message', role: item.role, content, phase: item.phase };
    }
  }
}

function toParameters(model: string, request: ModelRequest): Parameters {
  const { toolChoice, maxOutputTokens, format } = request;
  return {
    model,
    stream: true,
    store: false,
    instructions: request.instructions,
    input: request.history.map(toInput),
    tools: request.tools?.map(({ name, description, inputSchema, strict = false }) => ({
      type: 'function',
      name,
      description,
      parameters: inputSchema,
      strict,
    })),
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', ...toolChoice } : toolChoice,
    parallel_tool_calls: request.parallelToolCalls,
    text: format && { format },
    max_output_tokens: maxOutputTokens && Math.max(maxOutputTokens, FEWEST_OUTPUT_TOKENS),
    prompt_cache_key: toCacheKey(request.cacheKey),
    ...(isReasoningModel(model)
      ? { reasoning: request.reasoning, include: ['reasoning.encrypted_content'] }
      : { temperature: request.temperature, top_p: request.topP }),
  };
}

function finishItem(item: OpenAI.Responses.ResponseOutputItem, output: OutputWriter): void {
  if (item.type === 'function_call') output.callTool(item.call_id, item.name, item.arguments);
  // Nothing is stored, so the provider could not find an item that came without its content.
  if (item.type === 'reasoning' && item.encrypted_content) {
    const { type, id, summary, encrypted_content } = item;
    output.keepReasoning({ type, id, summary, encrypted_content });
  }
  output.close();
}

function toEnding({ status, incomplete_details, usage }: OpenAI.Responses.Response): Ending {
  const cut: FinishReason = incomplete_details?.reason === 'content_filter' ? 'content_filter' : 'length';
  return {
    finish: status === 'incomplete' ? cut : 'stop',
    usage: {
      inputTokens: usage?.input_tokens ?? 0,
      cachedInputTokens: usage?.input_tokens_details?.cached_tokens ?? 0,
      outputTokens: usage?.output_tokens ?? 0,
      reasoningTokens: usage?.output_tokens_details?.reasoning_tokens ?? 0,
    },
  };
}

export function connect(endpoint: Endpoint): Send {
  const client = createOpenAiClient(endpoint);
  return async (model, request, output, signal) => {
    let phase: MessageItem['phase'];
    let ending: Ending | undefined;
    // Reading to the end, rather than leaving at the last event, keeps the connection for the next call.
    for await (const event of await client.responses.create(toParameters(model, request), { signal })) {
      switch (event.type) {
        case 'response.output_item.added':
          phase = (event.item.type === 'message' && event.item.phase) || undefined;
          break;
        case 'response.output_text.delta':
          output.write('text', event.delta, phase);
          break;
        case 'response.refusal.delta':
          output.write('refusal', event.delta, phase);
          break;
        case 'response.reasoning_summary_part.added':
          if (event.summary_index > 0) output.think('\n\n');
          break;
        case 'response.reasoning_summary_text.delta':
        case 'response.reasoning_text.delta':
          output.think(event.delta);
          break;
        case 'response.output_item.done':
          finishItem(event.item, output);
          break;
        case 'response.completed':
        case 'response.incomplete':
          ending = toEnding(event.response);
          break;
        case 'response.failed':
          throw new APIError(undefined, event.response.error ?? {}, undefined, undefined);
      }
    }
    return ending;
  };
}
