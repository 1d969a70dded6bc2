import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { applyBindings } from './bindings.ts';
import { holdsPlaceholder } from './credentials.ts';
import { splitUrl } from './destination.ts';
import { GatewayFailure, invalidRequest } from './failure.ts';
import type { Filler } from './filler.ts';
import {
  expand,
  expandPath,
  joinPairs,
  percentEncode,
  presentEntries,
  serializeFields,
  styleOf,
} from './parameters.ts';
import { encodeBody } from './request-body.ts';
import { encodeBasic, signForAws, type WireRequest } from './signing.ts';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const NOT_IN_HEADER = /[^\t -~\x80-\xff]/;
const NOT_IN_COOKIE = /[^!#-+\--:<-[\]-~]+/g;
const CONNECTION_HEADER = /^(?:connection|keep-alive|transfer-encoding|te|trailer|upgrade|expect|proxy-.*)$/;

function composeUrl(origin: URL, request: HttpRequest, filler: Filler): URL {
  const { styles } = request;
  const written = splitUrl(request.url);
  let path = filler.text(written.path, percentEncode);
  if (request.path) path = expandPath(path, filler.fields(request.path), styles?.path);
  const added = joinPairs(serializeFields(filler.fields(request.query), styles?.query, percentEncode));
  const query = [filler.text(written.query, percentEncode), added].filter(Boolean).join('&');
  return new URL(origin.origin + path + (query && `?${query}`));
}

/** The text inside `'Basic ' + btoa(…)`, which is how most examples write it. */
function basicWithPlaceholders(authorization = ''): HttpRequest['basic'] {
  if (!/^basic /i.test(authorization)) return undefined;
  const text = Buffer.from(authorization.slice('basic '.length), 'base64').toString();
  const [username = '', ...password] = text.split(':');
  return holdsPlaceholder(text) ? { username, password: password.join(':') } : undefined;
}

function composeHeaders(request: HttpRequest, filler: Filler): Record<string, string> {
  const { styles, responseType = 'json' } = request;
  const headers = new Map([['accept', responseType === 'json' ? 'application/json' : '*/*']]);
  for (const [name, value] of presentEntries(filler.fields(request.headers))) {
    headers.set(name.toLowerCase(), expand(name, value, styleOf(styles?.headers, name), String));
  }
  // Cookies have no agreed escaping, so only what cannot be sent at all is escaped.
  const cookies = serializeFields(filler.fields(request.cookies), styles?.cookies, (text) =>
    text.replace(NOT_IN_COOKIE, percentEncode),
  );
  if (cookies.length > 0) {
    headers.set('cookie', [headers.get('cookie'), joinPairs(cookies, '; ')].filter(Boolean).join('; '));
  }
  const basic = request.basic ?? basicWithPlaceholders(headers.get('authorization'));
  if (basic) {
    const encoded = encodeBasic(filler.text(basic.username), filler.text(basic.password ?? ''));
    headers.set('authorization', `Basic ${filler.derived(encoded)}`);
  }
  // Tool code cannot know the length, since secrets and their placeholders differ in size.
  headers.delete('content-length');
  for (const [name, value] of headers) checkHeader(name, value);
  return Object.fromEntries(headers);
}

function checkHeader(name: string, value: string): void {
  if (name === 'host')
    throw new GatewayFailure('HTTP_REQUEST_DENIED', 'A request may not set the Host header.');
  if (!HEADER_NAME.test(name) || CONNECTION_HEADER.test(name)) {
    throw invalidRequest(`A request may not set a header named ${JSON.stringify(name.slice(0, 100))}.`);
  }
  if (NOT_IN_HEADER.test(value)) {
    throw invalidRequest(
      `The ${name} header holds a line break or another character that a header cannot carry.`,
    );
  }
}

/** Serialises and signs a request for an approved origin. The only place where placeholders become secrets. */
export async function compose(origin: URL, written: HttpRequest, filler: Filler): Promise<WireRequest> {
  const request = applyBindings(written, filler);
  const headers = composeHeaders(request, filler);
  const body = encodeBody(request, headers['content-type'], filler);
  if (body) headers['content-type'] = body.contentType;
  const url = composeUrl(origin, request, filler);
  const wire = { method: request.method ?? 'GET', url, headers, body: body?.content };
  if (request.sigv4) await signForAws(wire, request.sigv4, filler);
  return wire;
}
