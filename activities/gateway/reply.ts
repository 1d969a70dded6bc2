import { TenonError } from '../../sdk/contracts/error.ts';
import type { HttpFailure } from '../../sdk/contracts/execution.ts';
import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { parseUntrustedJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { pointerKeys, toPointer, valueAt } from '../../sdk/contracts/pointer.ts';
import { responseText } from '../egress/body.ts';
import { EgressError } from '../egress/error.ts';
import type { EgressResponse } from '../egress/send.ts';
import { GatewayFailure, isSuccess, statusFailure } from './failure.ts';
import type { Redactor } from './redactor.ts';
import { REDACTED } from './secret-set.ts';
import { isJsonType } from './request-body.ts';

const MAX_ERROR_BODY_BYTES = 64 * 1024;
const TEXT_TYPE =
  /^text\/|[/+](?:xml|yaml|csv|javascript|x-ndjson|jsonl|x-yaml|x-www-form-urlencoded)\b|charset=/i;

/** The body as JSON if it is that, and otherwise as text. Undefined if it is not even text. */
export function looseBody(response: EgressResponse): Json | undefined {
  let text: string | undefined;
  try {
    text = responseText(response);
    return parseUntrustedJson(text);
  } catch {
    // Any bytes can be decoded, and it is a NUL that gives an image or an archive away.
    return text?.includes('\0') ? undefined : text;
  }
}

/** Hides the strings at these pointers, here and for the rest of the run. Answers with the pointers that found none. */
function hideFields(body: Json | undefined, pointers: string[], redactor: Redactor): string[] {
  return pointers.filter((pointer) => {
    const value = valueAt(body, pointer);
    if (!value || typeof value !== 'string') return true;
    redactor.trackDerived(value);
    const keys = pointerKeys(pointer);
    const name = keys.pop();
    if (name !== undefined) (valueAt(body, toPointer(keys)) as Record<string, Json>)[name] = REDACTED;
    return false;
  });
}

function describe(
  response: EgressResponse,
  request: HttpRequest,
  redactor: Redactor,
): NonNullable<HttpFailure['response']> {
  const head = { status: response.status, statusText: response.statusText };
  if (response.body.length === 0) return head;
  if (response.body.length > MAX_ERROR_BODY_BYTES) return { ...head, bodyOmitted: 'too_large' };
  const body = looseBody(response);
  if (body === undefined) return { ...head, bodyOmitted: 'unreadable' };
  hideFields(body, request.sensitiveResponseFields ?? [], redactor);
  return { ...head, body: typeof body === 'string' ? redactor.text(body) : redactor.value(body) };
}

function typeOf(
  { responseType = 'json' }: HttpRequest,
  { headers, body }: EgressResponse,
): 'json' | 'text' | 'base64' {
  if (responseType !== 'auto') return responseType;
  const contentType = headers['content-type'] ?? 'text/plain';
  if (body.length === 0 || isJsonType(contentType)) return 'json';
  return TEXT_TYPE.test(contentType) ? 'text' : 'base64';
}

function readBody(
  response: EgressResponse,
  request: HttpRequest,
  redactor: Redactor,
  checksJson: boolean,
): string {
  const type = typeOf(request, response);
  const pointers = request.sensitiveResponseFields ?? [];
  if (pointers.length > 0) {
    const body = looseBody(response);
    const [missing] = hideFields(body, pointers, redactor);
    if (missing !== undefined) {
      throw new TenonError(
        'HTTP_INVALID_RESPONSE',
        `The reply has no string at the sensitive field "${missing}".`,
      );
    }
    if (type === 'json') return stringifyJson(redactor.value(body!));
  }
  if (type === 'base64') {
    // Latin-1 maps each byte to one character and back.
    return `"${Buffer.from(redactor.text(response.body.toString('latin1')), 'latin1').toString('base64')}"`;
  }
  const text = responseText(response);
  if (type === 'text') return JSON.stringify(redactor.text(text));
  if (!/\S/.test(text)) return 'null';
  // Parsed only to be checked: the text itself goes on, so numbers keep every digit.
  if (checksJson) JSON.parse(text);
  return redactor.json(text);
}

function unreadable(
  error: unknown,
  response: EgressResponse,
  request: HttpRequest,
  redactor: Redactor,
): GatewayFailure {
  const { status, statusText } = response;
  if (error instanceof SyntaxError) {
    const message = "The reply is not valid JSON. To read it as text, set responseType: 'text'.";
    return new GatewayFailure('HTTP_INVALID_RESPONSE', message, {
      source: 'api',
      response: describe(response, request, redactor),
    });
  }
  if (!(error instanceof TenonError || error instanceof EgressError)) throw error;
  return new GatewayFailure('HTTP_INVALID_RESPONSE', error.message, {
    source: 'api',
    response: { status, statusText, bodyOmitted: 'unreadable' },
  });
}

export interface Reading {
  response: EgressResponse;
  request: HttpRequest;
  checksJson: boolean;
}

/** What tool code gets for a reply, as redacted JSON text. Throws a `GatewayFailure` unless it is a readable 2xx. */
export function readReply({ response, request, checksJson }: Reading, redactor: Redactor): string {
  if (!isSuccess(response.status)) throw statusFailure(describe(response, request, redactor));
  let body: string;
  try {
    body = readBody(response, request, redactor, checksJson || Boolean(request.fullResponse));
  } catch (error) {
    throw unreadable(error, response, request, redactor);
  }
  if (!request.fullResponse) return body;
  const { 'set-cookie': _session, ...headers } = response.headers;
  return `{"status":${response.status},"headers":${stringifyJson(redactor.value(headers))},"body":${body}}`;
}
