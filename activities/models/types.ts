import type { Json } from '../../sdk/contracts/json.ts';

/** `openai` is the Responses API, and `openai-chat` is Chat Completions. */
export type Provider = 'openai' | 'openai-chat' | 'anthropic';

/** One model, and whose key pays for it. It holds no secret, so it can be stored. */
export interface ModelChoice {
  source: 'platform' | 'account';
  provider: Provider;
  name: string;
}

export type ContentPart =
  | { type: 'text'; text: string }
  /** `url` is `https:` or `data:`. */
  | { type: 'image'; url: string; detail?: 'low' | 'high' | 'auto' }
  | { type: 'refusal'; text: string };

export interface MessageItem {
  type: 'message';
  role: 'system' | 'user' | 'assistant';
  content: ContentPart[];
  /** OpenAI's mark on an assistant message, which its models want back. */
  phase?: 'commentary' | 'final_answer';
}

export interface ToolCallItem {
  type: 'tool_call';
  callId: string;
  /** The name given in `tools`, whatever alias the provider saw. */
  name: string;
  /** JSON text, `{}` if the model sent none. It may be malformed: read it with `readArguments`. */
  arguments: string;
}

export interface ToolResultItem {
  type: 'tool_result';
  callId: string;
  output: string;
  isError?: boolean;
}

export interface ReasoningItem {
  type: 'reasoning';
  /** What may be shown of the reasoning. Often empty. */
  summary: string;
  /** Opaque. Send it back unchanged; it is left out of a request to any other model. */
  state: string;
}

export type OutputItem = MessageItem | ToolCallItem | ReasoningItem;
export type HistoryItem = OutputItem | ToolResultItem;

/** Any name and any schema will do: what a provider would refuse is aliased on the way out and back. */
export interface ModelTool {
  name: string;
  description?: string;
  inputSchema: Record<string, unknown>;
  strict?: boolean;
}

export type OutputFormat =
  | { type: 'json_object' }
  | {
      type: 'json_schema';
      name: string;
      schema: Record<string, unknown>;
      description?: string;
      strict?: boolean;
    };

export type ReasoningEffort = 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';

/** An option that the model does not take is left out. */
export interface ModelRequest {
  instructions?: string;
  /** Each tool call needs exactly one result after it. */
  history: HistoryItem[];
  tools?: ModelTool[];
  toolChoice?: 'auto' | 'none' | 'required' | { name: string };
  parallelToolCalls?: boolean;
  format?: OutputFormat;
  maxOutputTokens?: number;
  temperature?: number;
  topP?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  reasoning?: { effort?: ReasoningEffort; summary?: 'auto' | 'concise' | 'detailed' };
  /** Requests that share a beginning should share this, so that the provider's prompt cache serves them. */
  cacheKey?: string;
}

/**
 * `index` is the item's place in `ModelResult.output`. Each item has one `item_started`, any deltas and one
 * `item_done`, and is done before the next one starts. A tool call's arguments come whole, in `item_done`.
 */
export type ModelEvent =
  | { type: 'item_started'; index: number; item: OutputItem }
  | { type: 'text_delta' | 'refusal_delta' | 'reasoning_delta'; index: number; delta: string }
  | { type: 'item_done'; index: number; item: OutputItem };

export interface Usage {
  /** All of the input, cached or not. */
  inputTokens: number;
  cachedInputTokens: number;
  /** All of the output, reasoning included. */
  outputTokens: number;
  reasoningTokens: number;
}

/** After `length` the last item is cut short, and no tool call in the output should be run. */
export type FinishReason = 'stop' | 'tool_calls' | 'length' | 'refusal' | 'content_filter';

export interface ModelResult {
  output: OutputItem[];
  finish: FinishReason;
  usage: Usage;
}

export interface CallOptions {
  /** Aborting closes the connection, and the call rejects with the signal's reason. */
  signal?: AbortSignal;
  onEvent?: (event: ModelEvent) => void;
}

export interface Model {
  readonly choice: ModelChoice;
  /**
   * Sends one request and never repeats it. Throws a `TenonError`. These two are worth another attempt, after
   * `retryAfter` seconds if the provider named a wait: `PROVIDER_RATE_LIMITED` and `PROVIDER_UNAVAILABLE`.
   * These are not: `PROVIDER_AUTH_FAILED`, `PROVIDER_REJECTED` and `CONTEXT_LENGTH_EXCEEDED`.
   */
  call(request: ModelRequest, options?: CallOptions): Promise<ModelResult>;
}

/** The model for each stage of generation. Agents use `coder`, the main one. */
export type StageModels = Record<'planner' | 'coder' | 'reviewer', ModelChoice>;

/** `services.models`. Its methods throw `MODEL_NOT_CONFIGURED`, with a message that says what to set. */
export interface Models {
  /** The account's own models, or the platform's if it has none and may spend the platform's key. */
  choose(accountId: string): Promise<StageModels>;
  /** Opens a model chosen earlier. Throws `MODEL_CHANGED` if the account now has another source or provider. */
  open(accountId: string, choice: ModelChoice): Promise<Model>;
  /** The main model, or the one that an agent names: `NAME` or `PROVIDER:NAME`. */
  resolve(accountId: string, model?: string): Promise<Model>;
}

export type ToolArguments = { ok: true; input: Json } | { ok: false; message: string };
