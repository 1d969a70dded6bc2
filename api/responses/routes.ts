import { Router, type ErrorRequestHandler, type Request, type RequestHandler, type Response } from 'express';
import { z } from 'zod';
import { requireRole, type Caller } from '../../activities/accounts/caller.ts';
import { listUsableAgents } from '../../activities/agents/admission.ts';
import { noSuchAgent } from '../../activities/agents/definitions.ts';
import { compact } from '../../activities/conversations/compact.ts';
import { noSuchResponse } from '../../activities/conversations/event-log.ts';
import { stopTurn } from '../../activities/conversations/finish.ts';
import {
  readResponse,
  requireResponse,
  shownTo,
  waitForResponse,
} from '../../activities/conversations/read.ts';
import { aboutResponse, startTurn } from '../../activities/conversations/start.ts';
import type { Services } from '../../activities/services.ts';
import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { turnLimits } from '../../sdk/contracts/limits.ts';
import { compactRequest, responseRequest } from '../../sdk/contracts/response-request.ts';
import type { AgentResponse } from '../../sdk/contracts/responses.ts';
import { id, line } from '../../sdk/contracts/values.ts';
import { authenticate } from '../authenticate.ts';
import { abortOnClose, jsonBodyReader, parseInput, sendJson } from '../body.ts';
import { streamEvents } from './events.ts';

type Route = (services: Services, caller: Caller, request: Request, response: Response) => Promise<void>;

const readBody = jsonBodyReader(turnLimits.requestBytes, turnLimits.requestValues);
const createHeaders = z.object({ 'idempotency-key': line(255).optional() });
const eventNumber = z.coerce.number().pipe(z.int32().min(-1).max(1e9)).optional();
const retrieval = z.object({
  stream: z.stringbool().optional(),
  starting_after: eventNumber,
  'last-event-id': eventNumber,
});

/** The `openai` package repeats most errors unless told not to, and sends no idempotency key. */
const WORTH_RETRYING: ErrorCode[] = [
  'RATE_LIMITED',
  'UNAVAILABLE',
  'RESPONSE_IN_PROGRESS',
  'RESPONSE_FINALIZATION_PENDING',
  'IDEMPOTENCY_STATE_UNAVAILABLE',
];

const adviseOnRetry: ErrorRequestHandler = (error, request, response, next) => {
  if (error instanceof TenonError && !response.headersSent) {
    const canWait = error.code === 'CONVERSATION_BUSY' && !!request.get('idempotency-key');
    response.setHeader('x-should-retry', String(canWait || WORTH_RETRYING.includes(error.code)));
  }
  next(error);
};

function isOpen({ status }: AgentResponse): boolean {
  return status === 'queued' || status === 'in_progress';
}

function waitForEnd(services: Services, started: AgentResponse, signal: AbortSignal): Promise<AgentResponse> {
  return waitForResponse(services, started.id, signal).catch((error: unknown) => {
    if (error instanceof TenonError || signal.aborted) throw error;
    services.log.warn({ error, responseId: started.id }, 'lost sight of a turn');
    const message = 'The turn goes on, but its result cannot be read now. Send the same request again.';
    throw new TenonError('RESPONSE_FINALIZATION_PENDING', message, {
      ...aboutResponse(started),
      retryAfter: 1,
    });
  });
}

const create: Route = async (services, caller, request, response) => {
  const fields = await readBody(request, response);
  const { agentId } = request.params;
  if (agentId && (fields.model ??= agentId) !== agentId) {
    throw new TenonError('INVALID_REQUEST', 'model: The address names another agent.');
  }
  const body = parseInput(responseRequest, fields);
  const isRetry = Number(request.get('x-stainless-retry-count')) > 0;
  const { response: started, isRepeat } = await startTurn(services, caller, body, {
    header: (name) => request.get(name),
    idempotencyKey: parseInput(createHeaders, request.headers)['idempotency-key'],
    isRetry,
  });
  if (body.stream) return streamEvents(services, caller, started.id, 0, response);
  if (body.background) return sendJson(response, shownTo(caller, started));
  if (isRepeat && isOpen(started) && !isRetry) {
    const message = 'The turn with this key is still running. Send the same request again, or stream it.';
    throw new TenonError('RESPONSE_IN_PROGRESS', message, { ...aboutResponse(started), retryAfter: 1 });
  }
  const ended = shownTo(caller, await waitForEnd(services, started, abortOnClose(response)));
  if (ended.error) throw new TenonError(ended.error.code, ended.error.message, aboutResponse(ended));
  sendJson(response, ended);
};

async function findOwn(services: Services, caller: Caller, request: Request): Promise<string> {
  const responseId = parseInput(id, request.params.responseId);
  await requireResponse(services, caller, responseId);
  return responseId;
}

async function sendResponse(
  services: Services,
  caller: Caller,
  responseId: string,
  response: Response,
): Promise<void> {
  const found = await readResponse(services, responseId);
  if (!found) throw noSuchResponse();
  sendJson(response, shownTo(caller, found));
}

const retrieve: Route = async (services, caller, request, response) => {
  const query = parseInput(retrieval, { ...request.query, 'last-event-id': request.get('last-event-id') });
  const responseId = await findOwn(services, caller, request);
  if (!query.stream) return sendResponse(services, caller, responseId, response);
  const after = query['last-event-id'] ?? query.starting_after ?? -1;
  await streamEvents(services, caller, responseId, after + 1, response);
};

const cancel: Route = async (services, caller, request, response) => {
  const responseId = await findOwn(services, caller, request);
  await stopTurn(services, responseId, { status: 'cancelled' });
  await sendResponse(services, caller, responseId, response);
};

const compactHistory: Route = async (services, caller, request, response) => {
  const body = parseInput(compactRequest, await readBody(request, response));
  const context = { header: (name: string) => request.get(name), signal: abortOnClose(response) };
  sendJson(response, await compact(services, caller, body, context));
};

const models: Route = async (services, caller, request, response) => {
  const data = (await listUsableAgents(services, caller)).map(({ agentId, name, createdAt }) => ({
    id: agentId,
    object: 'model',
    created: Math.floor(createdAt.getTime() / 1000),
    owned_by: 'tenon',
    name,
  }));
  const { agentId } = request.params;
  if (!agentId) return sendJson(response, { object: 'list', data });
  const model = data.find((candidate) => candidate.id === agentId);
  if (!model) throw noSuchAgent(String(agentId));
  sendJson(response, model);
};

/** Many clients use Chat Completions unless they are told otherwise. */
const refuseOthers: RequestHandler = () => {
  const message =
    'Tenon serves only the Responses API here: create, retrieve, cancel and compact, and the list of models. ' +
    'Conversations are at /api/conversations/create, /list, /get and /delete.';
  throw new TenonError('NOT_FOUND', message);
};

/** The Responses protocol over HTTP. */
export function responseRoutes(services: Services): Router {
  const serve =
    (route: Route): RequestHandler =>
    async (request, response) => {
      const caller = await authenticate(services, request);
      requireRole(caller, 'converse');
      await route(services, caller, request, response);
    };
  return Router()
    .post(['/v1/responses', '/api/v1/agents/:agentId/responses'], serve(create))
    .post('/v1/responses/compact', serve(compactHistory))
    .get('/v1/responses/:responseId', serve(retrieve))
    .post('/v1/responses/:responseId/cancel', serve(cancel))
    .get('/v1/models{/:agentId}', serve(models))
    .use('/v1', refuseOthers)
    .use(adviseOnRetry);
}
