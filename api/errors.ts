import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import { isDatabaseOutage } from '../infra/database/outage.ts';
import { addLogFields } from '../infra/log.ts';
import { requestErrorStatus, type RequestErrorCode } from '../sdk/contracts/error-codes.ts';
import { TenonError } from '../sdk/contracts/error.ts';
import { sendJson } from './body.ts';

export function statusOf(error: TenonError): number {
  return error.status ?? requestErrorStatus[error.code as RequestErrorCode] ?? 500;
}

/** What a caller may see of an error. Anything unexpected is logged, and told only by its request id. */
export function toPublicError(error: unknown, log: Logger, requestId: string): TenonError {
  if (error instanceof TenonError) return error;
  if (error instanceof URIError) return new TenonError('INVALID_REQUEST', 'The URL is not properly encoded.');
  if (isDatabaseOutage(error)) {
    log.warn({ error, requestId }, 'the database failed during a request');
    return new TenonError(
      'REQUEST_INTERRUPTED',
      'The database failed during this request, which may have taken effect. Repeat it only with the same idempotency key, or once you have checked.',
    );
  }
  log.error({ error, requestId }, 'a request failed');
  return new TenonError('INTERNAL', `Tenon failed unexpectedly. Its log has the cause, under ${requestId}.`);
}

export function errorBody(error: TenonError, requestId: string): { error: object } {
  const { code, message, issues, responseId, conversationId, lookupOutcomes } = error;
  return { error: { code, message, issues, requestId, responseId, conversationId, lookupOutcomes } };
}

export function answerErrors(log: Logger): ErrorRequestHandler {
  return (thrown, _request, response, _next) => {
    if (response.destroyed) return;
    const requestId = String(response.getHeader('x-request-id'));
    const error = toPublicError(thrown, log, requestId);
    addLogFields({ errorCode: error.code, responseId: error.responseId });
    if (response.headersSent) return void response.destroy();
    if (error.retryAfter !== undefined) response.setHeader('retry-after', Math.ceil(error.retryAfter));
    sendJson(response, errorBody(error, requestId), statusOf(error));
  };
}
