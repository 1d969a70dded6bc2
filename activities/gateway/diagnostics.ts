import { isUtf8 } from 'node:buffer';
import type { HttpFailure, RequestPreview } from '../../sdk/contracts/execution.ts';
import { PLACEHOLDER } from './credentials.ts';
import { splitUrl } from './destination.ts';
import type { GatewayFailure } from './failure.ts';
import type { Redactor } from './redactor.ts';
import { REDACTED } from './secret-set.ts';
import type { WireRequest } from './signing.ts';

const MAX_TEXT_LENGTH = 2000;

/** Redacts before it cuts, so that no half of a secret is left. */
function shown(text: string, redactor: Redactor): string {
  return redactor.text(text).replace(PLACEHOLDER, REDACTED).slice(0, MAX_TEXT_LENGTH);
}

/** A URL for records and errors: no user name, and no query values. */
export function maskUrl(url: string, redactor: Redactor): string {
  const { origin, path, query } = splitUrl(url);
  const masked = query.replace(/=[^&]*/g, `=${REDACTED}`);
  return shown(origin.replace(/\/\/.*@/, '//') + path + (masked && `?${masked}`), redactor);
}

export function toHttpFailure({ code, message, fields }: GatewayFailure, redactor: Redactor): HttpFailure {
  const { source = 'platform', request, response } = fields;
  return {
    source,
    code,
    message: shown(message, redactor),
    ...(request && { request: { method: request.method, url: maskUrl(request.url, redactor) } }),
    ...(response && { response: { ...response, statusText: shown(response.statusText, redactor) } }),
  };
}

export function toPreview({ method, url, headers, body }: WireRequest, redactor: Redactor): RequestPreview {
  const isBinary = Buffer.isBuffer(body) && !isUtf8(body);
  return {
    method,
    url: redactor.secretsIn(url.href),
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name, redactor.secretsIn(value)]),
    ),
    ...(body !== undefined && { body: redactor.secretsIn(body.toString(isBinary ? 'latin1' : 'utf8')) }),
  };
}
