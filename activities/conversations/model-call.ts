import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { ResponseRequest } from '../../sdk/contracts/response-request.ts';
import { checkBudget } from '../agents/budgets.ts';
import { contextText } from '../agents/memory.ts';
import type { Toolbox } from '../agents/types.ts';
import { recordUsage } from '../agents/usage.ts';
import type { ModelRequest, ModelResult, OutputFormat, Usage } from '../models/types.ts';
import { isUserMessage, nextCut, pairCalls, prune, readHistory, userText, withoutImages } from './history.ts';
import type { OutputStream } from './output-stream.ts';
import type { Entry, Turn, TurnRequest, TurnServices } from './types.ts';

const CHARACTERS_PER_TOKEN = 4;

function toFormat(format: NonNullable<ResponseRequest['text']>['format']): OutputFormat | undefined {
  if (format?.type !== 'json_schema') return format?.type === 'json_object' ? format : undefined;
  return { ...format, description: format.description ?? undefined, strict: format.strict ?? undefined };
}

function toTools({
  tools,
  tool_choice: choice,
}: ResponseRequest): Pick<ModelRequest, 'tools' | 'toolChoice'> {
  const functions = (tools ?? []).map(({ name, description, parameters, strict }) => ({
    name,
    description: description ?? undefined,
    inputSchema: parameters ?? { type: 'object', properties: {} },
    strict: strict ?? undefined,
  }));
  if (!choice || typeof choice === 'string') return { tools: functions, toolChoice: choice ?? undefined };
  if (choice.type === 'function') return { tools: functions, toolChoice: { name: choice.name } };
  const allowed = functions.filter(({ name }) => choice.tools.some((tool) => tool.name === name));
  return { tools: allowed, toolChoice: choice.mode };
}

/** What the caller asked of the model. */
export function toOptions(request: ResponseRequest): TurnRequest['options'] {
  const { reasoning } = request;
  return {
    ...toTools(request),
    instructions: request.instructions ?? undefined,
    parallelToolCalls: request.parallel_tool_calls ?? undefined,
    format: toFormat(request.text?.format),
    maxOutputTokens: request.max_output_tokens ?? undefined,
    temperature: request.temperature ?? undefined,
    topP: request.top_p ?? undefined,
    presencePenalty: request.presence_penalty ?? undefined,
    frequencyPenalty: request.frequency_penalty ?? undefined,
    reasoning: reasoning
      ? { effort: reasoning.effort ?? undefined, summary: reasoning.summary ?? undefined }
      : undefined,
    cacheKey: request.prompt_cache_key ?? undefined,
  };
}

export function isCallersFunction({ request }: Turn, name: string): boolean {
  return request.options.tools!.some((tool) => tool.name === name);
}

/** A forced choice holds for the first call only, or the turn could never end. The last call is for answering. */
function chooseTools({ request, state }: Turn, { maxSteps }: Toolbox): ModelRequest['toolChoice'] {
  const { toolChoice } = request.options;
  if (state.modelCalls === 0 || toolChoice === 'none') return toolChoice;
  return state.modelCalls + 1 >= maxSteps ? 'none' : undefined;
}

function toModelRequest(turn: Turn, toolbox: Toolbox, earlier: Entry[]): ModelRequest {
  const { request, state } = turn;
  const { options } = request;
  const entries = [...prune(earlier, state.prunedEntries), ...state.entries];
  const context = contextText(state.memory);
  if (context) entries.splice(Math.max(entries.findLastIndex(isUserMessage), 0), 0, userText(context));
  const tools = [...toolbox.tools.filter(({ name }) => !isCallersFunction(turn, name)), ...options.tools!];
  const outputLimit = Math.min(options.maxOutputTokens ?? Infinity, toolbox.maxOutputTokens ?? Infinity);
  return {
    ...options,
    instructions: [toolbox.instructions, options.instructions].filter(Boolean).join('\n\n'),
    history: pairCalls(entries),
    tools,
    toolChoice: tools.length > 0 ? chooseTools(turn, toolbox) : undefined,
    maxOutputTokens: Number.isFinite(outputLimit) ? outputLimit : undefined,
    cacheKey: options.cacheKey ?? request.conversationId,
  };
}

/** A provider tells usage only at the end, and a user who always cancels must not get past the budget. */
function estimateUsage(request: ModelRequest, outputCharacters: number): Usage {
  const text = stringifyJson({ ...request, history: request.history.map(withoutImages) });
  return {
    inputTokens: Math.ceil(text.length / CHARACTERS_PER_TOKEN),
    outputTokens: Math.ceil(outputCharacters / CHARACTERS_PER_TOKEN),
    cachedInputTokens: 0,
    reasoningTokens: 0,
  };
}

/** Asks the model, with less of the history each time that it finds it too long, and meters the answer. */
export async function callModel(
  services: TurnServices,
  turn: Turn,
  toolbox: Toolbox,
  { stream, signal }: { stream: OutputStream; signal: AbortSignal },
): Promise<ModelResult> {
  const { request, state } = turn;
  const [model, history] = await Promise.all([
    services.models.resolve(request.turn.accountId, toolbox.model),
    readHistory(services, request.parent),
    state.modelCalls > 0 && checkBudget(services, request.turn),
  ]);
  const earlier = [...history, ...request.input];
  for (;;) {
    const asked = toModelRequest(turn, toolbox, earlier);
    try {
      const result = await model.call(asked, { signal, onEvent: stream.receive });
      await recordUsage(services, request.turn, result.usage);
      return result;
    } catch (error) {
      if (signal.aborted && stream.characters > 0) {
        await recordUsage(services, request.turn, estimateUsage(asked, stream.characters));
      }
      const isTooLong = error instanceof TenonError && error.code === 'CONTEXT_LENGTH_EXCEEDED';
      const cut = isTooLong ? nextCut(earlier, state.prunedEntries) : undefined;
      if (cut === undefined) throw error;
      state.prunedEntries = cut;
    }
  }
}
