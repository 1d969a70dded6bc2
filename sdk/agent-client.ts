import { Connection, type ConnectionOptions } from './connection.ts';
import type { EndUser, ToolFilter } from './contracts/agent.ts';
import { TenonError } from './contracts/error.ts';
import type { AgentResponse, ResponseInput } from './contracts/responses.ts';
import { toPageContextRequest, type HostSearchContext, type PageContext } from './contracts/turn-context.ts';
import { randomKey } from './random-key.ts';
import { accepted, readResponseStream, turnError, type ResponseStream } from './response-stream.ts';

export interface PrepareOptions {
  pageContext?: PageContext;
  hostSearchContext?: HostSearchContext;
  /** By default a new random one. */
  idempotencyKey?: string;
}

/** One logical turn, as plain JSON. Sending it again never starts a second one. */
export interface FrozenTurn extends PrepareOptions {
  agentId: string;
  input: ResponseInput;
  idempotencyKey: string;
  /** Absent on a first turn, also when that turn is sent again. */
  conversationId?: string;
}

export interface TransportRequest extends FrozenTurn {
  stream: boolean;
  signal?: AbortSignal;
}

/** Sends one request, with `idempotencyKey` as the header `Idempotency-Key`. */
export type Transport = (request: TransportRequest) => Promise<Response>;

/** For the built-in transport, which is for servers. */
export interface ServerOptions extends ConnectionOptions, ToolFilter {
  /** An account key needs this. A tenant's key implies it. */
  tenantId?: string;
  endUser?: EndUser;
  /** The signed-in user's token for the host's own API. A function is asked for each request. */
  delegatedToken?: string | (() => string | Promise<string>);
}

export type AgentClientOptions = { agentId: string } & ({ transport: Transport } | ServerOptions);

export interface PreparedResponse {
  readonly request: Readonly<FrozenTurn>;
  /** Aborting stops the reading, not the turn. */
  stream(options?: { signal?: AbortSignal }): ResponseStream;
  /** Waits for the whole response. */
  create(options?: { signal?: AbortSignal }): Promise<AgentResponse>;
}

export interface ConversationOptions {
  /** Null or empty, as storage gives it before the first turn, starts a new one. */
  conversationId?: string | null;
  /** Called once the server has named a new conversation. */
  onConversationId?: (conversationId: string) => void;
}

export interface Conversation {
  readonly id: string | undefined;
  /** Prepare a turn once, and use that same object for every retry. */
  prepareResponse(input: ResponseInput, options?: PrepareOptions): PreparedResponse;
  /** Takes up a turn whose `request` was saved, for example across a reload. */
  restoreResponse(request: FrozenTurn): PreparedResponse;
}

export interface AgentClient {
  createConversation(options?: ConversationOptions): Conversation;
}

/** The body of `POST /api/v1/agents/:agentId/responses`, less the tenant and user. */
export function toResponseBody(request: TransportRequest): Record<string, unknown> {
  return {
    input: request.input,
    conversation_id: request.conversationId,
    page_context: request.pageContext && toPageContextRequest(request.pageContext),
    host_search_context: request.hostSearchContext,
    stream: request.stream,
  };
}

function serverTransport(options: ServerOptions): Transport {
  const connection = new Connection(options);
  const { tenantId, endUser, actions, tenantTools, delegatedToken } = options;
  return async (request) => {
    const delegated = typeof delegatedToken === 'function' ? await delegatedToken() : delegatedToken;
    const caller = { tenant_id: tenantId, end_user: endUser, actions, tenant_tools: tenantTools };
    return connection.send(`/api/v1/agents/${encodeURIComponent(request.agentId)}/responses`, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'idempotency-key': request.idempotencyKey,
        ...(delegated && { 'x-tenon-delegated-token': delegated }),
      },
      body: JSON.stringify({ ...toResponseBody(request), ...caller }),
      signal: request.signal,
    });
  };
}

async function readResponse(reply: Response, signal?: AbortSignal): Promise<AgentResponse> {
  const response = (await reply.json().catch(() => signal?.throwIfAborted())) as AgentResponse | undefined;
  if (!response?.id)
    throw turnError({ code: 'INVALID_RESPONSE', message: 'The reply is not a response.' }, reply);
  if (response.error) throw turnError(response.error, reply, response);
  return response;
}

function createConversation(
  agentId: string,
  transport: Transport,
  options: ConversationOptions,
): Conversation {
  let id = options.conversationId || undefined;
  const capture = (conversationId: string | undefined): void => {
    if (id || !conversationId) return;
    id = conversationId;
    options.onConversationId?.(id);
  };
  const captureFromError = (error: unknown): void =>
    capture(error instanceof TenonError ? error.conversationId : undefined);

  function restoreResponse(turn: FrozenTurn): PreparedResponse {
    const request: FrozenTurn = JSON.parse(JSON.stringify(turn), (_key, value) => Object.freeze(value));
    const send = async (stream: boolean, signal?: AbortSignal): Promise<Response> =>
      transport({ ...request, stream, signal });
    return {
      request,
      stream({ signal } = {}) {
        const stream = readResponseStream(send(true, signal), {
          signal,
          onEvent: (event) => 'response' in event && capture(event.response.conversation_id),
        });
        stream.completed.catch(captureFromError);
        return stream;
      },
      create({ signal } = {}) {
        const created = accepted(send(false, signal), signal).then((reply) => readResponse(reply, signal));
        created.then((response) => capture(response.conversation_id), captureFromError);
        return created;
      },
    };
  }

  return {
    get id() {
      return id;
    },
    restoreResponse,
    prepareResponse: (input, { idempotencyKey = randomKey(), pageContext, hostSearchContext } = {}) =>
      restoreResponse({ agentId, input, idempotencyKey, conversationId: id, pageContext, hostSearchContext }),
  };
}

/** Manages turns, idempotency keys and conversation ids. It keeps no transcript, and never retries by itself. */
export function createAgentClient(options: AgentClientOptions): AgentClient {
  const transport = 'transport' in options ? options.transport : serverTransport(options);
  return {
    createConversation: (conversation = {}) => createConversation(options.agentId, transport, conversation),
  };
}
