import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { ErrorDetails, HttpFailure } from '../../sdk/contracts/execution.ts';
import { EgressError } from '../egress/error.ts';

interface FailureFields extends Pick<HttpFailure, 'request' | 'response'>, Pick<ErrorDetails, 'connection'> {
  /** `platform` if omitted. */
  source?: HttpFailure['source'];
}

/** A request that was refused or failed. The session redacts it before tool code sees it. */
export class GatewayFailure extends Error {
  override name = 'GatewayFailure';
  readonly code: ErrorCode;
  readonly fields: FailureFields;

  constructor(code: ErrorCode, message: string, fields: FailureFields = {}) {
    super(message);
    this.code = code;
    this.fields = fields;
  }
}

export function invalidRequest(message: string): GatewayFailure {
  return new GatewayFailure('HTTP_REQUEST_INVALID', message);
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

export function statusFailure(
  response: NonNullable<HttpFailure['response']>,
  who = 'The API',
): GatewayFailure {
  const status = `HTTP ${response.status} ${response.statusText}`.trim();
  const isRedirect = [301, 302, 303, 307, 308].includes(response.status);
  const advice = isRedirect ? ' Redirects are not followed: call the final address.' : '';
  return new GatewayFailure('HTTP_ERROR', `${who} answered ${status}.${advice}`, { source: 'api', response });
}

/** Puts an egress error in the gateway's terms. Any other error is rethrown. */
export function toFailure(error: unknown): GatewayFailure {
  if (error instanceof GatewayFailure) return error;
  if (!(error instanceof EgressError)) throw error;
  const { reason, message } = error;
  if (reason === 'denied') return new GatewayFailure('HTTP_REQUEST_DENIED', message);
  if (reason === 'invalid') return invalidRequest(message);
  const bodyOmitted = reason === 'too_large' ? reason : 'unreadable';
  const response = error.response && ({ ...error.response, bodyOmitted } as const);
  if (response && !isSuccess(response.status)) return statusFailure(response);
  if (reason === 'aborted') return new GatewayFailure('TIMEOUT', message, { response });
  if (reason === 'network') return new GatewayFailure('HTTP_NETWORK_ERROR', message, { response });
  return new GatewayFailure('HTTP_INVALID_RESPONSE', message, { source: 'api', response });
}
