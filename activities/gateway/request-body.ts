import { randomUUID } from 'node:crypto';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { FilePart, HttpRequest, ParameterStyle } from '../../sdk/contracts/http-request.ts';
import { parseUntrustedJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { holdsPlaceholder } from './credentials.ts';
import { invalidRequest } from './failure.ts';
import { refusePlaceholder, type Filler } from './filler.ts';
import {
  isFields,
  joinPairs,
  percentEncode,
  presentEntries,
  styleOf,
  toPairs,
  toText,
} from './parameters.ts';
import type { Fields, Styles } from './parameters.ts';

export interface Body {
  content: string | Buffer;
  contentType: string;
}

interface Part {
  name: string;
  content: string | Buffer;
  filename?: string;
  contentType?: string;
}

const FORM = 'application/x-www-form-urlencoded';

export function isJsonType(contentType: string): boolean {
  return /^[^;]*[/+]json\s*(?:;|$)/i.test(contentType);
}

function decodeBase64(text: string): Buffer {
  // Buffer passes over what it cannot read, and would send a damaged file.
  if (/[^\w+/=\s-]/.test(text)) throw invalidRequest('The content is not valid base64.');
  return Buffer.from(text, 'base64');
}

function isFile(value: Json): value is Json & FilePart {
  if (!isFields(value) || typeof value.filename !== 'string') return false;
  return typeof value.text === 'string' || typeof value.base64 === 'string';
}

function toParts(name: string, value: Json, style: ParameterStyle | undefined): Part[] {
  if (isFile(value)) {
    const contentType = String(value.contentType ?? 'application/octet-stream');
    if (/[^ -~]/.test(contentType)) throw invalidRequest(`The contentType of "${name}" is not a media type.`);
    const content = typeof value.text === 'string' ? value.text : decodeBase64(value.base64!);
    return [{ name, filename: value.filename, contentType, content }];
  }
  if (Array.isArray(value) && (!style || value.some(isFile))) {
    return value.flatMap((item) =>
      item === null ? [] : toParts(name, item, Array.isArray(item) ? { style: 'json' } : undefined),
    );
  }
  if (style ? style.style === 'json' : isFields(value)) {
    return [{ name, contentType: 'application/json', content: stringifyJson(value) }];
  }
  return toPairs(name, value, style, String).map(([field, content]) => ({ name: field, content }));
}

/** Not `FormData`, which rewrites line ends in values and cannot give a type to a part that is no file. */
function multipartBody(fields: Fields, styles: Styles | undefined, filler: Filler): Body {
  for (const file of Object.values(fields).flat()) {
    if (isFile(file)) refusePlaceholder(String(file.base64), 'base64 content');
  }
  const boundary = `tenon-${randomUUID()}`;
  const quote = (text: string): string => `"${text.replace(/["\\\r\n]/g, percentEncode)}"`;
  const parts = presentEntries(filler.fields(fields)).flatMap(([name, value]) =>
    toParts(name, value, styleOf(styles, name)),
  );
  const pieces = parts.flatMap(({ name, filename, contentType, content }) => [
    `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`,
    filename === undefined ? '' : `; filename=${quote(filename)}`,
    contentType ? `\r\nContent-Type: ${contentType}\r\n\r\n` : '\r\n\r\n',
    content,
    '\r\n',
  ]);
  const bytes = [...pieces, `--${boundary}--\r\n`].map((piece) =>
    typeof piece === 'string' ? Buffer.from(piece) : piece,
  );
  return { content: Buffer.concat(bytes), contentType: `multipart/form-data; boundary=${boundary}` };
}

function formBody(fields: Fields, styles: Styles | undefined): string {
  const pairs = presentEntries(fields).flatMap(([name, value]) => {
    const style = styleOf(styles, name);
    // With no style, OpenAPI sends an object in a form as JSON.
    return toPairs(name, !style && isFields(value) ? toText(value) : value, style, percentEncode);
  });
  return joinPairs(pairs);
}

/** How a secret is written inside text that tool code serialised itself. */
function escapeFor(contentType: string): (secret: string) => string {
  if (isJsonType(contentType)) return (secret) => JSON.stringify(secret).slice(1, -1);
  if (contentType.toLowerCase().startsWith(FORM)) return percentEncode;
  if (!/^[^;]*[/+](?:xml|html)\b/i.test(contentType)) return String;
  return (secret) => secret.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A placeholder is no field's name in text that tool code serialised itself, either. */
function refusePlaceholderNames(text: string, contentType: string, filler: Filler): void {
  if (!holdsPlaceholder(text)) return;
  if (contentType.toLowerCase().startsWith(FORM)) {
    for (const name of new URLSearchParams(text).keys()) refusePlaceholder(name, 'the name of a field');
  } else if (isJsonType(contentType)) {
    try {
      filler.value(parseUntrustedJson(text));
    } catch (error) {
      // Text that does not parse has no names to find.
      if (!(error instanceof TenonError)) throw error;
    }
  }
}

/** Code that states a Content-Type, as it would for `fetch`, has said how its body is written. */
function impliedEncoding(
  body: Json | undefined,
  declaredType = '',
): NonNullable<HttpRequest['bodyEncoding']> {
  const type = declaredType.toLowerCase();
  if (typeof body === 'string' && type) return !isJsonType(type) || /^\s*[[{]/.test(body) ? 'text' : 'json';
  if (type.startsWith(FORM)) return 'form';
  return type.startsWith('multipart/form-data') ? 'multipart' : 'json';
}

/** `declaredType` is the request's own Content-Type header. */
export function encodeBody(
  request: HttpRequest,
  declaredType: string | undefined,
  filler: Filler,
): Body | undefined {
  const { body, bodyEncoding = impliedEncoding(body, declaredType), method = 'GET' } = request;
  const takesNull = bodyEncoding === 'json' && method !== 'GET' && method !== 'HEAD';
  if (body === undefined || (body === null && !takesNull)) return undefined;
  if (bodyEncoding === 'json') {
    return { content: stringifyJson(filler.value(body)), contentType: declaredType ?? 'application/json' };
  }
  if (bodyEncoding === 'form' || bodyEncoding === 'multipart') {
    if (!isFields(body)) throw invalidRequest(`A ${bodyEncoding} body must be an object.`);
    if (bodyEncoding === 'multipart') return multipartBody(body, request.styles?.body, filler);
    const contentType = declaredType?.toLowerCase().startsWith(FORM) ? declaredType : FORM;
    return { content: formBody(filler.fields(body), request.styles?.body), contentType };
  }
  if (typeof body !== 'string' || !declaredType) {
    throw invalidRequest(`A ${bodyEncoding} body must be a string, and needs a Content-Type header.`);
  }
  if (bodyEncoding === 'text') {
    refusePlaceholderNames(body, declaredType, filler);
    return { content: filler.text(body, escapeFor(declaredType)), contentType: declaredType };
  }
  refusePlaceholder(body, 'base64 content');
  return { content: decodeBase64(body), contentType: declaredType };
}
