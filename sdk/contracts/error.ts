// oxlint-disable typescript/no-unsafe-declaration-merging -- the constructor assigns the merged fields
import type { ErrorCode } from './error-codes.ts';
import type { LookupOutcome } from './turn-context.ts';

/** One fault in a submitted value. `path` reads like `artifact.resources[0].key`, or is a JSON pointer. */
export interface Issue {
  path: string;
  code: string;
  message: string;
}

export interface TenonErrorFields {
  /** The HTTP status, when the error came from a reply. */
  status?: number;
  issues?: Issue[];
  /** Seconds to wait before trying again. */
  retryAfter?: number;
  requestId?: string;
  /** The request's OpenTelemetry trace, when Tenon records them. */
  traceId?: string;
  /** Of the turn that the error is about. */
  responseId?: string;
  conversationId?: string;
  /** The lookups that had succeeded when a turn failed. */
  lookupOutcomes?: LookupOutcome[];
}

/** Every refusal and failure that Tenon throws. Branch on `code`; `message` is for people. */
export class TenonError extends Error {
  override name = 'TenonError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, fields: TenonErrorFields & ErrorOptions = {}) {
    super(message);
    this.code = code;
    Object.assign(this, fields);
  }
}

export interface TenonError extends TenonErrorFields {}
