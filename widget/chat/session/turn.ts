import type {
  AgentResponse,
  ApprovalResponse,
  InputPart,
  ResponseEvent,
  ResponseItem,
  TurnInput,
} from '../../../sdk/contracts/responses.ts';
import type { Attachment } from '../attachments.ts';

/** One question and its answer, as shown. A change makes a new object, so that other turns need no rendering. */
export interface Turn {
  key: string;
  input: TurnInput[];
  /** Only in the page that sent them: Tenon keeps no image. */
  attachments?: Attachment[];
  response?: AgentResponse;
  feedback?: 'up' | 'down' | null;
  /** Set until the turn has ended. `offline` waits for the user, or for the network to return. */
  connection?: 'live' | 'reconnecting' | 'offline';
  filters?: 'filtersApplied' | 'filtersNotApplied';
}

export function isRunning({ status }: AgentResponse): boolean {
  return status === 'in_progress' || status === 'queued';
}

export function textOf(item: ResponseItem | TurnInput): string {
  if (item.type !== 'message') return '';
  return item.content
    .map((part) => ('text' in part ? part.text : 'refusal' in part ? part.refusal : ''))
    .join('');
}

export function answerOf({ response }: Turn): string {
  return (response?.output ?? []).map(textOf).filter(Boolean).join('\n\n');
}

export function applyEvent(
  response: AgentResponse | undefined,
  event: ResponseEvent,
): AgentResponse | undefined {
  if ('response' in event) return event.response;
  if (!response) return response;
  const output = [...response.output];
  const item = output[event.output_index];
  if ('item' in event) output[event.output_index] = event.item;
  else if ('delta' in event && item?.type === 'message') {
    const text = textOf(item) + event.delta;
    output[event.output_index] = {
      ...item,
      content: [{ type: 'output_text', text, annotations: [], logprobs: [] }],
    };
  }
  return { ...response, output };
}

export function questionOf({ input }: Turn): string {
  return input.map(textOf).join('');
}

/** What the chat sends: one message, or the answers to a turn's approvals. */
export type Input = ({ role: 'user'; content: InputPart[] } | ApprovalResponse)[];

export function toTurnInput(input: Input): TurnInput[] {
  return input.map((item) => ('role' in item ? { ...item, type: 'message' } : item));
}
