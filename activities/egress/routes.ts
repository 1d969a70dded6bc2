import { isIP } from 'node:net';
import { StartError } from '../../infra/start-error.ts';
import { classifyAddress } from './classify.ts';
import { EgressError } from './error.ts';

/** Where the operator sends a named host. */
export interface Route {
  address: string;
  port: number;
  plainHttp: boolean;
}

export interface RouteList {
  /** The setting that it came from, for refusals to name. */
  setting: string;
  byHost: Map<string, Route>;
}

const withoutBrackets = (hostname: string): string => hostname.replace(/^\[|\]$/g, '');
const portOf = (url: URL): number => Number(url.port || (url.protocol === 'http:' ? 80 : 443));

function isLoopback(hostname: string): boolean {
  return hostname === 'localhost' || classifyAddress(hostname) === 'loopback';
}

function parseOrigin(text: string): URL | undefined {
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  const isOrigin = url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`;
  return isOrigin && !url.host.includes('*') ? url : undefined;
}

/** Reads `api.example.test=10.0.0.5:8443,app.test=http://127.0.0.1:3000`. */
export function parseRoutes(setting: string, text: string): RouteList {
  const byHost = new Map<string, Route>();
  for (const entry of text.split(/[,\n]/).filter((part) => part.trim())) {
    const [name, target, ...rest] = entry.split('=').map((part) => parseOrigin(part.trim()));
    if (!name || !target || rest.length > 0) {
      throw new StartError(
        `${setting}: write "${entry.trim()}" as host=address:port, with no path or wildcard.`,
      );
    }
    const address = withoutBrackets(target.hostname);
    const plainHttp = target.protocol === 'http:';
    if (plainHttp && !isLoopback(address)) {
      throw new StartError(
        `${setting}: "${entry.trim()}" leads to plain HTTP, which is allowed only on loopback.`,
      );
    }
    byHost.set(name.host, { address, port: portOf(target), plainHttp });
  }
  return { setting, byHost };
}

/** A route for a bare name also serves a URL that spells out the route's own port. */
export function findRoute({ byHost }: RouteList, url: URL): Route | undefined {
  const byName = byHost.get(url.hostname);
  return byHost.get(url.host) ?? (byName?.port === portOf(url) ? byName : undefined);
}

export function refusal({ setting }: RouteList, url: URL, why: string): EgressError {
  const isLocal = isLoopback(withoutBrackets(url.hostname));
  const address = url.hostname === 'localhost' ? '127.0.0.1' : isLocal ? url.hostname : 'ADDRESS';
  const isPlain = url.protocol === 'http:';
  const advice =
    isPlain && !isLocal
      ? `Use https://. For a service on Tenon's own machine, the operator can add ${url.host}=http://127.0.0.1:PORT`
      : `To open it, the operator adds ${url.host}=${isPlain ? 'http://' : ''}${address}:${portOf(url)}`;
  return new EgressError('denied', `Tenon does not call ${url.origin}: ${why}. ${advice} to ${setting}.`);
}

/** Everything that can be refused without a DNS lookup. */
export function checkUrl(routes: RouteList, target: string | URL): URL {
  const url = typeof target === 'string' ? URL.parse(target) : target;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new EgressError('denied', 'The address must be a complete https:// URL.');
  }
  if (url.username || url.password) {
    throw new EgressError('denied', 'A URL may not hold a user name or password.');
  }
  const route = findRoute(routes, url);
  if (url.protocol === 'http:' && !route?.plainHttp) throw refusal(routes, url, 'it is plain HTTP');
  if (route) return url;
  if (url.port) throw refusal(routes, url, 'its port is not 443');
  const hostname = withoutBrackets(url.hostname);
  const verdict = isIP(hostname)
    ? classifyAddress(hostname)
    : hostname === 'localhost'
      ? 'loopback'
      : 'public';
  if (verdict !== 'public') throw refusal(routes, url, `its address is ${verdict}`);
  return url;
}
