import { formatBytes, limits } from '../../sdk/contracts/limits.ts';

/**
 * `denied`: the address is not allowed. `invalid`: the request cannot be written as HTTP.
 * `network`: no complete reply. `aborted`: the caller's signal fired. `too_large`, `unreadable`: about the reply's body.
 */
export type EgressFailure = 'denied' | 'invalid' | 'network' | 'aborted' | 'too_large' | 'unreadable';

/** Its message names a host at most, never a path, header or body, so it is safe to show. */
export class EgressError extends Error {
  override name = 'EgressError';
  readonly reason: EgressFailure;
  /** False only when it is certain that no byte of the request left. */
  sent = false;
  /** The reply's status, if it got that far. */
  response?: { status: number; statusText: string };

  constructor(reason: EgressFailure, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

const explanations: Record<string, string> = {
  ENOTFOUND: 'its name does not resolve',
  EAI_AGAIN: 'its name could not be looked up',
  ECONNREFUSED: 'it refused the connection',
  ECONNRESET: 'it closed the connection',
  UND_ERR_SOCKET: 'it closed the connection',
  UND_ERR_CONNECT_TIMEOUT: 'it did not accept a connection in time',
  UND_ERR_HEADERS_TIMEOUT: 'it did not answer in time',
  UND_ERR_HEADERS_OVERFLOW: `its reply's headers are over the limit of ${formatBytes(limits.responseHeaderBytes)}`,
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'its reply does not match its Content-Length',
};

export function invalidReply(url: URL): EgressError {
  return new EgressError(
    'network',
    `The request to ${url.host} failed: its reply is not valid HTTP/1.1 for this request.`,
  );
}

/** A `100 Continue` or an upgrade that the request did not ask for counts too. */
function isInvalidReply(cause: unknown): boolean {
  const { name, message } = Object(cause) as Partial<Error>;
  return name === 'HTTPParserError' || message === 'bad response' || message === 'bad upgrade';
}

export function toEgressError(cause: unknown, url: URL): EgressError {
  // A refusal at connect time is shared by every request that waited for that connection.
  if (cause instanceof EgressError) return new EgressError(cause.reason, cause.message);
  if (isInvalidReply(cause)) return invalidReply(url);
  const code = String((cause as { code?: unknown } | undefined)?.code ?? 'no code');
  if (code === 'UND_ERR_INVALID_ARG' || code === 'UND_ERR_NOT_SUPPORTED') {
    return new EgressError('invalid', 'The request has a header or path that HTTP does not allow.');
  }
  const why = /CERT|SIGNATURE/.test(code) ? 'its certificate is not trusted' : explanations[code];
  return new EgressError('network', `The request to ${url.host} failed${why ? `: ${why}` : ''} (${code}).`);
}
