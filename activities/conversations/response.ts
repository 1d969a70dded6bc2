import type { AgentResponse, ResponseSettings, ResponseUsage } from '../../sdk/contracts/responses.ts';
import type { Usage } from '../models/types.ts';
import type { Turn, TurnBody } from './types.ts';

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

export function toSettings(request: TurnBody): ResponseSettings {
  const { reasoning } = request;
  return {
    model: request.model,
    previous_response_id: request.continues ?? request.previous_response_id ?? null,
    instructions: request.instructions ?? null,
    tools: request.tools ?? [],
    tool_choice: request.tool_choice ?? 'auto',
    truncation: 'auto',
    parallel_tool_calls: request.parallel_tool_calls ?? true,
    text: { format: request.text?.format ?? { type: 'text' } },
    top_p: request.top_p ?? 1,
    presence_penalty: request.presence_penalty ?? 0,
    frequency_penalty: request.frequency_penalty ?? 0,
    top_logprobs: 0,
    temperature: request.temperature ?? 1,
    reasoning: reasoning ? { effort: reasoning.effort ?? null, summary: reasoning.summary ?? null } : null,
    max_output_tokens: request.max_output_tokens ?? null,
    max_tool_calls: request.max_tool_calls ?? null,
    store: request.store ?? true,
    background: request.background ?? false,
    service_tier: 'default',
    metadata: request.metadata ?? {},
    safety_identifier: request.safety_identifier ?? null,
    prompt_cache_key: request.prompt_cache_key ?? null,
  };
}

export function toResponseUsage(usage: Usage): ResponseUsage {
  return {
    input_tokens: usage.inputTokens,
    input_tokens_details: { cached_tokens: usage.cachedInputTokens },
    output_tokens: usage.outputTokens,
    output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
    total_tokens: usage.inputTokens + usage.outputTokens,
  };
}

/** A turn that has not ended, as its caller sees it. */
export function toResponse({
  id,
  status,
  request,
  state,
}: Pick<Turn, 'id' | 'status' | 'request' | 'state'>): AgentResponse {
  return {
    id,
    object: 'response',
    conversation_id: request.conversationId,
    created_at: request.createdAt,
    completed_at: null,
    status,
    incomplete_details: null,
    error: null,
    output: state.output,
    usage: null,
    ...request.settings,
    cards: [],
    connect_links: [],
  };
}
