import { dropCredentials } from '../../infra/credential-patterns.ts';
import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { EgressError } from '../egress/error.ts';
import type { ModelChoice } from './types.ts';

/** What both SDKs' errors have. One that arrives inside a stream has no status. */
interface ProviderError extends Error {
  status?: number;
  headers?: Headers;
  code?: string | null;
  type?: string | null;
  error?: { message?: unknown; error?: { message?: unknown } };
}

const TOO_LONG =
  /context[_ ](?:length|window|size)|maximum model length|prompt is too long|request_too_large/i;

/** Refusals that come inside a stream, by the SDKs' lists of codes and types. Any other there may pass. */
const REFUSED = /invalid_|image|policy|mismatch|billing|not_found/;

function classify({ status, code, type, message }: ProviderError): ErrorCode {
  const kind = `${code} ${type}`;
  if (status === 401 || status === 403 || /(?:authentication|permission)_error/.test(kind))
    return 'PROVIDER_AUTH_FAILED';
  // It comes as a 429, but waiting does not refill an account.
  if (kind.includes('insufficient_quota')) return 'PROVIDER_REJECTED';
  if (status === 429 || kind.includes('rate_limit')) return 'PROVIDER_RATE_LIMITED';
  if (status === 413 || TOO_LONG.test(`${kind} ${message}`)) return 'CONTEXT_LENGTH_EXCEEDED';
  if (status === undefined) return REFUSED.test(kind) ? 'PROVIDER_REJECTED' : 'PROVIDER_UNAVAILABLE';
  return status >= 500 || status === 408 || status === 409 ? 'PROVIDER_UNAVAILABLE' : 'PROVIDER_REJECTED';
}

function secondsToWait(headers: Headers | undefined): number | undefined {
  const [milliseconds, header] = [headers?.get('retry-after-ms'), headers?.get('retry-after')];
  if (!milliseconds && !header) return undefined;
  const seconds = milliseconds ? Number(milliseconds) / 1000 : Number(header);
  const wait = Number.isNaN(seconds) ? (Date.parse(header ?? '') - Date.now()) / 1000 : seconds;
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

function keyAdvice({ source, provider }: ModelChoice): string {
  if (source === 'account') return 'Give configure-provider a valid key.';
  return `Check ${provider === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY'}.`;
}

/** The message never holds the key, which some servers quote back. */
export function toProviderError(cause: unknown, choice: ModelChoice, apiKey: string | undefined): TenonError {
  const error = cause as ProviderError;
  const model = `${choice.provider}:${choice.name}`;
  if (error.cause instanceof EgressError) {
    const code = error.cause.reason === 'network' ? 'PROVIDER_UNAVAILABLE' : 'PROVIDER_REJECTED';
    return new TenonError(code, `${model} could not be reached. ${error.cause.message}`);
  }
  const code = classify(error);
  if (code === 'PROVIDER_AUTH_FAILED') {
    return new TenonError(code, `The provider refused the key for ${model}. ${keyAdvice(choice)}`);
  }
  const said = String(error.error?.error?.message ?? error.error?.message ?? error.message);
  const detail = dropCredentials(apiKey ? said.replaceAll(apiKey, '[credential]') : said).slice(0, 500);
  const what = error.status ? `answered ${error.status}` : 'failed';
  return new TenonError(code, `${model} ${what}: ${detail}`, { retryAfter: secondsToWait(error.headers) });
}
