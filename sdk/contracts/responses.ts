// A response and its events, as the Responses protocol has them. Types only, so browsers can use this file.
import type { ErrorCode } from './error-codes.ts';
import type { ImageType } from './limits.ts';
import type { TurnExtras } from './turn-context.ts';

export type InputPart =
  | { type: 'input_text'; text: string }
  /** `data` is base64. */
  | { type: 'input_image'; media_type: ImageType; data: string; filename?: string }
  | { type: 'input_image'; image_url: string; filename?: string };

export interface ApprovalResponse {
  type: 'mcp_approval_response';
  approval_request_id: string;
  approve: boolean;
  reason?: string | null;
}

export interface UserMessage {
  type?: 'message';
  role: 'user';
  content: string | InputPart[];
}

/** What any caller may send as `input`. A server key may also send history and function outputs. */
export type ResponseInput = string | InputPart[] | (UserMessage | ApprovalResponse)[];

/** All that is kept of an image. One that was sent by its address has no type or size. */
export interface ImageMetadata {
  type: 'input_image';
  filename?: string;
  media_type?: ImageType;
  bytes?: number;
  width?: number;
  height?: number;
}

/** What the user gave a turn, as a conversation shows it. */
export type TurnInput =
  | { type: 'message'; role: 'user'; content: ({ type: 'input_text'; text: string } | ImageMetadata)[] }
  | ApprovalResponse;

export type ItemStatus = 'in_progress' | 'completed' | 'incomplete';

export type OutputPart =
  | { type: 'output_text'; text: string; annotations: []; logprobs: [] }
  | { type: 'refusal'; refusal: string };

export interface OutputMessage {
  type: 'message';
  id: string;
  /** A message that a crash cut short ends as `incomplete`, and is not in the final response. */
  status: ItemStatus;
  role: 'assistant';
  content: OutputPart[];
  phase?: 'commentary' | 'final_answer';
}

export interface SummaryPart {
  type: 'summary_text';
  text: string;
}

export interface Reasoning {
  type: 'reasoning';
  id: string;
  status: ItemStatus;
  summary: SummaryPart[];
  encrypted_content?: string;
}

/** A call of one of the caller's own functions, which the caller runs. */
export interface FunctionCall {
  type: 'function_call';
  id: string;
  status: ItemStatus;
  call_id: string;
  name: string;
  arguments: string;
}

interface ServerTool {
  id: string;
  name: string;
  /** For people. */
  title: string;
  server_label: string;
  /** JSON text. */
  arguments: string;
}

/** A call that Tenon runs. A user token sees no arguments, output or error. */
export interface McpCall extends ServerTool {
  type: 'mcp_call';
  status: ItemStatus | 'failed';
  approval_request_id: string | null;
  output: string | null;
  error: { type: 'mcp_tool_execution_error'; code?: ErrorCode; content: string } | null;
}

export interface McpApprovalRequest extends ServerTool {
  type: 'mcp_approval_request';
  /** `unknown_outcome`: the same write was sent before, in a call that did not finish, and may have taken effect. */
  reason: 'policy' | 'unknown_outcome';
  /** Seconds since 1970. */
  expires_at: number;
}

export type ResponseItem = OutputMessage | Reasoning | FunctionCall | McpCall | McpApprovalRequest;

export type ResponseStatus = 'queued' | 'in_progress' | 'completed' | 'incomplete' | 'failed' | 'cancelled';

export interface ResponseUsage {
  input_tokens: number;
  input_tokens_details: { cached_tokens: number };
  output_tokens: number;
  output_tokens_details: { reasoning_tokens: number };
  total_tokens: number;
}

/** The fields of a response that repeat its request. */
export interface ResponseSettings {
  /** The agent's id. */
  model: string;
  previous_response_id: string | null;
  instructions: string | null;
  tools: object[];
  tool_choice: string | object;
  truncation: 'auto';
  parallel_tool_calls: boolean;
  text: { format: object };
  top_p: number;
  presence_penalty: number;
  frequency_penalty: number;
  top_logprobs: number;
  temperature: number;
  reasoning: { effort: string | null; summary: string | null } | null;
  max_output_tokens: number | null;
  max_tool_calls: number | null;
  store: boolean;
  background: boolean;
  service_tier: 'default';
  metadata: Record<string, string>;
  safety_identifier: string | null;
  prompt_cache_key: string | null;
}

export interface AgentResponse extends ResponseSettings, TurnExtras {
  id: string;
  object: 'response';
  conversation_id: string;
  /** Seconds since 1970. */
  created_at: number;
  completed_at: number | null;
  status: ResponseStatus;
  incomplete_details: { reason: 'max_output_tokens' | 'max_steps' | 'content_filter' } | null;
  error: { code: ErrorCode; message: string } | null;
  output: ResponseItem[];
  usage: ResponseUsage | null;
}

interface InItem {
  item_id: string;
  output_index: number;
}

type InPart = InItem & { content_index: number };
type InSummary = InItem & { summary_index: number };

/** A cancelled response ends with `response.incomplete`, and has the status `cancelled`. */
export type FinalEventType = 'response.completed' | 'response.incomplete' | 'response.failed';

/** An event before it has its place in the log. */
export type EventBody =
  | { type: 'response.created' | 'response.in_progress' | FinalEventType; response: AgentResponse }
  | {
      type: 'response.output_item.added' | 'response.output_item.done';
      output_index: number;
      item: ResponseItem;
    }
  | ({ type: 'response.content_part.added' | 'response.content_part.done'; part: OutputPart } & InPart)
  | ({ type: 'response.output_text.delta'; delta: string; logprobs: [] } & InPart)
  | ({ type: 'response.output_text.done'; text: string; logprobs: [] } & InPart)
  | ({ type: 'response.refusal.delta'; delta: string } & InPart)
  | ({ type: 'response.refusal.done'; refusal: string } & InPart)
  | ({
      type: 'response.reasoning_summary_part.added' | 'response.reasoning_summary_part.done';
      part: SummaryPart;
    } & InSummary)
  | ({ type: 'response.reasoning_summary_text.delta'; delta: string } & InSummary)
  | ({ type: 'response.reasoning_summary_text.done'; text: string } & InSummary)
  | ({ type: 'response.function_call_arguments.delta'; delta: string } & InItem)
  | ({ type: 'response.function_call_arguments.done'; name: string; arguments: string } & InItem);

/** Numbered from 0, with no gaps. */
export type ResponseEvent = EventBody & { sequence_number: number };
