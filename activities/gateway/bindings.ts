import type { CredentialBinding } from '../../sdk/contracts/access.ts';
import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import { pointerKeys } from '../../sdk/contracts/pointer.ts';
import { invalidRequest } from './failure.ts';
import type { Filler } from './filler.ts';
import { isFields, type Fields } from './parameters.ts';
import { hmacSignature } from './signing.ts';

const PLACES = { header: 'headers', query: 'query', cookie: 'cookies' } as const;

type Placement = Omit<CredentialBinding, 'credential'>;

function withValueAt(body: unknown, [key, ...rest]: string[], value: string): Fields {
  const fields = (body ?? {}) as Fields;
  if (!isFields(fields) || key === undefined || rest.length > limits.jsonDepth) {
    throw invalidRequest(
      "A body credential's name must be a JSON pointer through objects, such as /api_key.",
    );
  }
  const inner = Object.hasOwn(fields, key) ? fields[key] : undefined;
  return { ...fields, [key]: rest.length > 0 ? withValueAt(inner, rest, value) : value };
}

function place(
  request: HttpRequest,
  { in: where, name, prefix = '' }: Placement,
  value: string,
): HttpRequest {
  if (where === 'body') {
    const keys = name.startsWith('/') ? pointerKeys(name) : [];
    return { ...request, body: withValueAt(request.body, keys, prefix + value) };
  }
  // Last, so that it wins over a header whose name differs only in case.
  const { [name]: _replaced, ...others } = request[PLACES[where]] ?? {};
  return { ...request, [PLACES[where]]: { ...others, [name]: prefix + value } };
}

function placementOf({ header, query, prefix }: NonNullable<HttpRequest['auth']>): Placement {
  return header ? { in: 'header', name: header, prefix } : { in: 'query', name: query!, prefix };
}

/** Writes `auth`, `credentials` and `hmac` into the request's own parameters and body. */
export function applyBindings(request: HttpRequest, filler: Filler): HttpRequest {
  const { auth, credentials = [], hmac } = request;
  const bindings = auth
    ? [{ ...placementOf(auth), credential: auth.credential }, ...credentials]
    : credentials;
  const bound = bindings.reduce((partial, binding) => {
    filler.reveal(binding.credential);
    return place(partial, binding, binding.credential);
  }, request);
  return hmac ? place(bound, placementOf(hmac), hmacSignature(hmac, filler)) : bound;
}
