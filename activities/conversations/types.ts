import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { ResponseRequest } from '../../sdk/contracts/response-request.ts';
import type {
  AgentResponse,
  ResponseItem,
  ResponseSettings,
  ResponseStatus,
} from '../../sdk/contracts/responses.ts';
import type { Admission, AgentServices, Memory, PlannedCall, ToolOutcome } from '../agents/types.ts';
import type { HistoryItem, ModelRequest, Models, Usage } from '../models/types.ts';

export type TurnServices = AgentServices & { models: Models };

/** `continues` names an unstored response whose items a WebSocket has put at the start of `input`. */
export type TurnBody = ResponseRequest & { continues?: string };

/** What a model is shown. `itemId` is the output item that the caller knows it by. */
export type Entry = HistoryItem & { itemId?: string };

/** A call that needs, or has just got, the user's approval. */
export interface HeldCall {
  callId: string;
  call: PlannedCall;
}

export interface ApprovedCall extends HeldCall {
  approvalId: string;
}

/** What was asked. It never changes, and is erased when the turn ends. */
export interface TurnRequest extends Admission {
  conversationId: string;
  createdAt: number;
  settings: ResponseSettings;
  /** The caller's instructions, functions and sampling options. */
  options: Omit<ModelRequest, 'history'>;
  showsReasoningState: boolean;
  parent: { id: string; historyEnd: number } | null;
  input: Entry[];
  approved: ApprovedCall[];
}

export interface RunningCall extends HeldCall {
  /** Its place in the stream's output, and its key in `outcomes`. */
  index: number;
  approvalId?: string;
}

/** What the turn has done, up to its last finished step. */
export interface TurnState {
  memory: Memory;
  entries: Entry[];
  output: ResponseItem[];
  /** Past `output.length` once a crash has left items out. */
  nextIndex: number;
  usage: Usage;
  modelCalls: number;
  toolCalls: number;
  /** How much of the oldest history this model has no room for. */
  prunedEntries: number;
  running: RunningCall[];
  /** With either of these, the turn ends as soon as `running` is done. */
  awaitingApproval: (HeldCall & { reason: 'policy' | 'unknown_outcome' })[];
  awaitsCaller: boolean;
}

export interface Turn {
  id: string;
  status: ResponseStatus;
  step: number;
  attempt: number;
  request: TurnRequest;
  state: TurnState;
  outcomes: Record<number, ToolOutcome>;
}

/** One attempt at one step. A later attempt shuts it out. */
export interface Fence {
  step: number;
  attempt: number;
}

export type Ending = Pick<AgentResponse, 'status'> &
  Partial<Pick<AgentResponse, 'error' | 'incomplete_details'>>;

export interface Ended {
  ended: ResponseStatus;
  errorCode: ErrorCode | null;
}

/** A call as the workflow knows it. */
export interface CallOrder {
  index: number;
  /** Present for an application's tool, which runs as a child workflow of this id. */
  applicationCallId?: string;
  /** A published tool that changes nothing. */
  isRead?: boolean;
}

export type StepResult = Ended | { calls: CallOrder[] };
