import { toResponseBody, type FrozenTurn } from '../../../sdk/agent-client.ts';
import type { TenonError } from '../../../sdk/contracts/error.ts';
import type { AgentResponse } from '../../../sdk/contracts/responses.ts';
import { readResponseStream } from '../../../sdk/response-stream.ts';
import type { Access } from '../../../sdk/widget/options.ts';
import type { Api } from './api.ts';
import { applyEvent, isRunning } from './turn.ts';

const PAUSES_MS = [200, 500, 1000, 2000, 4000, 8000];

/** After any of these the turn may exist, so only the same request may be sent again. */
const UNSETTLED =
  /^(UNAVAILABLE|CONVERSATION_BUSY|RESPONSE_IN_PROGRESS|RESPONSE_FINALIZATION_PENDING|IDEMPOTENCY_STATE_UNAVAILABLE)$/;

function isUnsettled({ code, status }: TenonError): boolean {
  return !status || status < 400 || status >= 500 || UNSETTLED.test(code);
}

/** A turn that has not ended: its request until Tenon has named it, and its id from then on. */
export interface OpenTurn {
  request?: FrozenTurn;
  responseId?: string;
  response?: AgentResponse;
  position?: number;
}

interface Following {
  api: Api;
  signal: AbortSignal;
  /** Saves the first attempt from asking the host again. */
  access?: Access;
  onProgress(response: AgentResponse): void;
  onInterrupted(): void;
}

function connect(turn: OpenTurn, access: Access, { api, signal }: Following): Promise<Response> {
  if (turn.responseId) {
    const after = turn.position === undefined ? '' : `&starting_after=${turn.position}`;
    return api.send(access, `/v1/responses/${turn.responseId}?stream=true${after}`, {
      method: 'GET',
      signal,
    });
  }
  const request = turn.request!;
  return api.send(access, `/api/v1/agents/${encodeURIComponent(request.agentId)}/responses`, {
    signal,
    headers: { 'idempotency-key': request.idempotencyKey },
    body: { ...toResponseBody({ ...request, stream: true }), end_user: access.endUser },
  });
}

/**
 * Streams a turn to its end, through lost connections and restarts. Resolves with nothing if Tenon stays
 * out of reach; following the same turn again then carries on. Rejects if Tenon refuses the turn.
 */
export async function followTurn(turn: OpenTurn, following: Following): Promise<AgentResponse | undefined> {
  let { access } = following;
  for (let failures = 0; failures < PAUSES_MS.length; failures++) {
    let pauseMs = PAUSES_MS[failures]!;
    try {
      access ??= await following.api.authorize();
      for await (const event of readResponseStream(connect(turn, access, following))) {
        following.signal.throwIfAborted();
        const response = applyEvent(turn.response, event)!;
        Object.assign(turn, { response, responseId: response.id, position: event.sequence_number });
        following.onProgress(response);
        if (!isRunning(response)) return response;
        failures = 0;
      }
    } catch (thrown) {
      const error = thrown as TenonError;
      following.signal.throwIfAborted();
      if (error.code === 'IDEMPOTENT_RESPONSE_FAILED') turn.responseId = error.responseId;
      else if (!isUnsettled(error) && !(turn.responseId && error.status === 429)) throw error;
      pauseMs = Math.max(PAUSES_MS[failures]!, Math.min(error.retryAfter ?? 0, 10) * 1000);
    }
    access = undefined;
    following.onInterrupted();
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    following.signal.throwIfAborted();
  }
  return undefined;
}
