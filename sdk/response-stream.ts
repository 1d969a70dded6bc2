import { createParser } from 'eventsource-parser';
import { toTenonError } from './connection.ts';
import { TenonError } from './contracts/error.ts';
import type { AgentResponse, ResponseEvent } from './contracts/responses.ts';

/** A response's events. They are read whether or not anyone iterates, and each loop gets them all. */
export interface ResponseStream extends AsyncIterable<ResponseEvent> {
  /** The final response, also when it is `incomplete` or `cancelled`. Rejects, as a loop does, if the turn failed. */
  completed: Promise<AgentResponse>;
}

export interface StreamOptions {
  /** The signal of the request, so that its abort is thrown as it is. */
  signal?: AbortSignal;
  onEvent?: (event: ResponseEvent) => void;
}

const FINAL_EVENT = /^response\.(completed|incomplete|failed)$/;

/** Throws unless the reply is 2xx. A transport that rejects has met a network fault. */
export async function accepted(
  pending: Response | Promise<Response>,
  signal?: AbortSignal,
): Promise<Response> {
  const reply = await Promise.resolve(pending).catch((cause: unknown) => {
    if (signal?.aborted || cause instanceof TenonError) throw cause;
    throw new TenonError('UNAVAILABLE', 'No reply came from Tenon.', { cause });
  });
  if (!reply.ok) throw await toTenonError(reply);
  return reply;
}

/** An error about a reply that began well, with all that is known of its turn. */
export function turnError(
  { code, message }: Pick<TenonError, 'code' | 'message'>,
  reply: Response,
  response?: AgentResponse,
): TenonError {
  return new TenonError(code, message, {
    requestId: reply.headers.get('x-request-id') ?? undefined,
    traceId: reply.headers.get('x-trace-id') ?? undefined,
    responseId: response?.id,
    conversationId: response?.conversation_id,
    lookupOutcomes: response?.lookup_outcomes,
  });
}

/** Undefined for data that is not an event. */
function toEvent(data: string): ResponseEvent | undefined {
  try {
    const event = JSON.parse(data);
    return typeof event.type === 'string' && (!FINAL_EVENT.test(event.type) || event.response.id)
      ? event
      : undefined;
  } catch {
    return undefined;
  }
}

async function readEvents(
  reply: Response,
  onEvent: (event: ResponseEvent) => void,
  signal?: AbortSignal,
): Promise<AgentResponse> {
  let response: AgentResponse | undefined;
  const invalid = (): TenonError =>
    turnError(
      { code: 'INVALID_RESPONSE', message: 'The reply is not a stream of response events.' },
      reply,
      response,
    );
  const lines: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => lines.push(data) });
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    if (!reader || !reply.headers.get('content-type')?.startsWith('text/event-stream')) throw invalid();
    for (let chunk; (chunk = (await reader.read().catch(() => undefined))?.value) !== undefined;) {
      parser.feed(chunk);
      for (const data of lines.splice(0)) {
        const event = toEvent(data);
        if (!event) throw invalid();
        if ('response' in event) response = event.response;
        onEvent(event);
        if (response?.error) throw turnError(response.error, reply, response);
        if (FINAL_EVENT.test(event.type)) return response!;
      }
    }
  } finally {
    reader?.cancel().catch(() => {});
  }
  signal?.throwIfAborted();
  const message =
    'The stream ended before its response did. The turn goes on: send the same prepared turn again.';
  throw turnError({ code: 'STREAM_INTERRUPTED', message }, reply, response);
}

/** Reads the server-sent events of a reply to a streamed request. */
export function readResponseStream(
  pending: Response | Promise<Response>,
  { signal, onEvent }: StreamOptions = {},
): ResponseStream {
  const events: ResponseEvent[] = [];
  const waiting: (() => void)[] = [];
  const wake = (): void => waiting.splice(0).forEach((resume) => resume());
  let hasEnded = false;

  const take = (event: ResponseEvent): void => {
    onEvent?.(event);
    events.push(event);
    wake();
  };
  const end = (): void => {
    hasEnded = true;
    wake();
  };
  const completed = accepted(pending, signal).then((reply) => readEvents(reply, take, signal));
  // Also marks a failure as handled, for a caller who only iterates.
  completed.then(end, end);

  return {
    completed,
    async *[Symbol.asyncIterator]() {
      for (let index = 0; index < events.length || !hasEnded;) {
        if (index < events.length) yield events[index++]!;
        else await new Promise<void>((resume) => waiting.push(resume));
      }
      await completed;
    },
  };
}
