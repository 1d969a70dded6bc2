import { resolveHost } from '../../sdk/contracts/access.ts';
import type { EgressClient } from '../egress/egress.ts';
import { GatewayFailure, invalidRequest } from './failure.ts';
import { refusePlaceholder } from './filler.ts';
import type { Connection, GatewayServices } from './session-types.ts';

export function egressFor({ egress }: GatewayServices, { shared }: Pick<Connection, 'shared'>): EgressClient {
  return shared ? egress.account : egress.tenant;
}

/** A URL as its author wrote it: path templates and placeholders are still in place. */
export function splitUrl(url: string): { origin: string; path: string; query: string } {
  const [, origin = '', path = '', query = ''] =
    /^([a-z]+:\/\/[^/?#]*)([^?#]*)(?:\?([^#]*))?/i.exec(url.trim()) ?? [];
  return { origin, path, query };
}

/** The URL's origin, with its `{field}` label filled in, if this implementation may call it. */
export function approvedOrigin({ artifact, config }: Connection, url: string): URL {
  const written = splitUrl(url).origin;
  refusePlaceholder(written, 'a host name');
  const origin = URL.parse(resolveHost(written, config));
  if (origin?.pathname !== '/') throw invalidRequest('The url must be a complete https:// URL.');
  const deny = (why: string): GatewayFailure =>
    new GatewayFailure('HTTP_REQUEST_DENIED', `The request to ${origin.host} was not sent: ${why}.`);
  if (!artifact.capabilities?.externalHttp)
    throw deny('this implementation lacks the externalHttp capability');
  if (origin.protocol !== 'https:' || origin.port) throw deny('requests must use HTTPS on port 443');
  if (origin.username || origin.password) throw deny('a URL may not hold a user name or password');
  const hosts = (artifact.network?.allowedHosts ?? []).map((host) => resolveHost(host, config));
  if (!hosts.includes(origin.hostname)) throw deny(`the approved hosts are ${hosts.join(', ') || 'none'}`);
  return origin;
}

/** For the fixed URLs of recipes. */
export function approvedUrl(connection: Connection, url: string): URL {
  const { path, query } = splitUrl(url);
  return new URL(approvedOrigin(connection, url).origin + path + (query && `?${query}`));
}
