import Anthropic from '@anthropic-ai/sdk';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Endpoint, Send } from './adapter.ts';
import { toParameters } from './anthropic-request.ts';
import { withPlace } from './anthropic-thinking.ts';
import type { OutputWriter } from './output-writer.ts';
import type { FinishReason, Usage } from './types.ts';

const FINISHES: Partial<Record<Anthropic.StopReason, FinishReason>> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  // A classifier has stopped the reply, perhaps in the middle of a call.
  refusal: 'content_filter',
};

interface OpenBlock {
  block: Anthropic.ContentBlock;
  index: number;
  json: string;
}

function applyDelta(open: OpenBlock, delta: Anthropic.RawContentBlockDelta, output: OutputWriter): void {
  if (delta.type === 'text_delta') output.write('text', delta.text);
  if (delta.type === 'input_json_delta') open.json += delta.partial_json;
  if (open.block.type !== 'thinking') return;
  if (delta.type === 'signature_delta') open.block.signature = delta.signature;
  if (delta.type === 'thinking_delta') {
    open.block.thinking += delta.thinking;
    output.think(delta.thinking);
  }
}

function finishBlock({ block, index, json }: OpenBlock, prefix: string, output: OutputWriter): void {
  if (block.type === 'tool_use') output.callTool(block.id, block.name, json);
  if (block.type === 'thinking' || block.type === 'redacted_thinking')
    output.keepReasoning(withPlace(block, prefix, index));
  output.close();
}

/** The last event's counts are totals, and it may leave out those that have not changed. */
function toUsage(first: Anthropic.Usage | undefined, last: Anthropic.MessageDeltaUsage): Usage {
  const count = (name: `${'' | 'cache_read_' | 'cache_creation_'}input_tokens`): number =>
    last[name] ?? first?.[name] ?? 0;
  const cachedInputTokens = count('cache_read_input_tokens');
  return {
    inputTokens: count('input_tokens') + count('cache_creation_input_tokens') + cachedInputTokens,
    cachedInputTokens,
    outputTokens: last.output_tokens,
    reasoningTokens: last.output_tokens_details?.thinking_tokens ?? 0,
  };
}

export function connect({ baseUrl, apiKey, fetch }: Endpoint): Send {
  const client = new Anthropic({
    baseURL: baseUrl,
    // Given no key, the SDK would look for the operator's own.
    apiKey: apiKey ?? 'none',
    authToken: null,
    fetch,
    maxRetries: 0,
    logLevel: 'off',
    openTelemetry: false,
  });
  return async (model, request, output, signal) => {
    let first: Anthropic.Usage | undefined;
    let last: Anthropic.RawMessageDeltaEvent | undefined;
    let open!: OpenBlock;
    const { parameters, prefix } = toParameters(model, request);
    for await (const event of await client.messages.create(parameters, { signal })) {
      if (event.type === 'message_start') first = event.message.usage;
      if (event.type === 'content_block_start')
        open = { block: event.content_block, index: event.index, json: '' };
      if (event.type === 'content_block_delta') applyDelta(open, event.delta, output);
      if (event.type === 'content_block_stop') finishBlock(open, prefix, output);
      if (event.type === 'message_delta') last = event;
    }
    const reason = last?.delta.stop_reason;
    if (reason === 'schema_enforcement_failed') {
      throw new TenonError('PROVIDER_INVALID_OUTPUT', `The reply of ${model} does not fit the schema.`);
    }
    return reason ? { finish: FINISHES[reason] ?? 'stop', usage: toUsage(first, last!.usage) } : undefined;
  };
}
