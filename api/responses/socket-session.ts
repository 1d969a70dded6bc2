import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { Caller } from '../../activities/accounts/caller.ts';
import { followEvents, type LoggedEvent } from '../../activities/conversations/event-log.ts';
import { startTurn } from '../../activities/conversations/start.ts';
import type { Services } from '../../activities/services.ts';
import type { LogFields } from '../../infra/log.ts';
import { parseJson, parseUntrustedJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { turnLimits } from '../../sdk/contracts/limits.ts';
import { responseInput, type InputItem } from '../../sdk/contracts/response-input.ts';
import { responseRequest, type ResponseRequest } from '../../sdk/contracts/response-request.ts';
import type { AgentResponse } from '../../sdk/contracts/responses.ts';
import { authenticate } from '../authenticate.ts';
import { parseInput } from '../body.ts';
import { errorBody, statusOf, toPublicError } from '../errors.ts';
import { asRequest } from '../observe-requests.ts';
import { eventText } from './events.ts';

const envelope = z.looseObject({ type: z.literal('response.create') });
const socketRequest = responseRequest.omit({ background: true });

/** The last response that was not stored, which only this connection can continue. */
interface Remembered {
  id: string;
  /** Whom it was for, and what it went on from. */
  basis: Pick<
    ResponseRequest,
    'tenant_id' | 'end_user' | 'previous_response_id' | 'conversation_id' | 'conversation'
  >;
  items: InputItem[];
  characters: number;
}

/** Runs one WebSocket's turns. */
export class SocketSession {
  readonly #services: Services;
  readonly #socket: WebSocket;
  readonly #upgrade: IncomingMessage;
  readonly #closed = new AbortController();
  #remembered: Remembered | undefined;

  constructor(services: Services, socket: WebSocket, upgrade: IncomingMessage) {
    this.#services = services;
    this.#socket = socket;
    this.#upgrade = upgrade;
    socket.once('close', () => this.#closed.abort());
  }

  /** Never rejects: a failure is sent to the client. */
  async receive(message: string): Promise<void> {
    if (this.#closed.signal.aborted) return;
    await asRequest(this.#services.log, this.#upgrade, (fields) => {
      Object.assign(fields, { route: '/v1/responses', status: 200 });
      return this.#runTurn(message).catch((error: unknown) => this.sendError(error, fields));
    });
  }

  sendError(thrown: unknown, fields: LogFields = {}): void {
    if (this.#closed.signal.aborted) return;
    const { requestId = randomUUID() } = fields;
    const error = toPublicError(thrown, this.#services.log, requestId);
    Object.assign(fields, { status: statusOf(error), errorCode: error.code });
    this.#socket.send(
      stringifyJson({ type: 'error', status: statusOf(error), ...errorBody(error, requestId) }),
    );
  }

  async #runTurn(message: string): Promise<void> {
    // Asked again for each turn, so that a revoked key does not live on in an open connection.
    const caller = await authenticate(this.#services, this.#upgrade);
    const { type: _type, ...fields } = parseInput(
      envelope,
      parseUntrustedJson(message, turnLimits.requestValues),
    );
    const sent = parseInput(socketRequest, fields);
    const earlier = this.#takeRemembered(sent);
    const body = earlier
      ? { ...sent, ...earlier.basis, continues: earlier.id, input: [...earlier.items, ...sent.input] }
      : sent;
    const header = (name: string): string | undefined => this.#upgrade.headers[name]?.toString();
    const { response } = await startTurn(this.#services, caller, body, { header });

    const last = await this.#relay(caller, response.id);
    const characters = (earlier?.characters ?? 0) + message.length + last.json.length;
    if (response.store || last.type === 'response.failed' || characters > turnLimits.requestBytes) return;
    const { output } = parseJson<{ response: AgentResponse }>(last.json).response;
    const { tenant_id, end_user, previous_response_id, conversation_id, conversation } = body;
    const items = [...body.input, ...responseInput.parse(output)];
    this.#remembered = {
      id: response.id,
      basis: { tenant_id, end_user, previous_response_id, conversation_id, conversation },
      items,
      characters,
    };
  }

  /** It is forgotten at once, so a continuation that fails cannot be tried again. */
  #takeRemembered(sent: ResponseRequest): Remembered | undefined {
    const remembered = this.#remembered;
    if (!remembered || remembered.id !== sent.previous_response_id) return undefined;
    const { tenant_id, end_user } = remembered.basis;
    if (tenant_id !== sent.tenant_id || end_user?.id !== sent.end_user?.id) return undefined;
    this.#remembered = undefined;
    return remembered;
  }

  /** Sends a turn's events, and resolves with its last. */
  async #relay(caller: Caller, responseId: string): Promise<LoggedEvent> {
    let last: LoggedEvent | undefined;
    const send = (events: LoggedEvent[]): Promise<void> =>
      new Promise((resolve) => {
        last = events.at(-1)!;
        for (const event of events.slice(0, -1)) this.#socket.send(eventText(caller, event));
        this.#socket.send(eventText(caller, last), () => resolve());
      });
    await followEvents(this.#services, responseId, { first: 0, signal: this.#closed.signal, send });
    return last!;
  }
}
