import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import { buildConnector } from 'undici';
import { classifyAddress } from './classify.ts';
import { findRoute, refusal, type RouteList } from './routes.ts';

export type Resolve = (hostname: string) => Promise<LookupAddress[]>;

/** The socket dials exactly what this answers, so a name cannot change between the check and the dial. */
export function publicLookup(routes: RouteList, resolve: Resolve): LookupFunction {
  return (hostname, options, callback) => {
    resolve(hostname).then(
      (addresses) => {
        const verdict = addresses.map(({ address }) => classifyAddress(address)).find((v) => v !== 'public');
        if (verdict)
          callback(refusal(routes, new URL(`https://${hostname}`), `its address is ${verdict}`), []);
        else if (options.all) callback(null, addresses);
        else callback(null, addresses[0]!.address, addresses[0]!.family);
      },
      (error: Error) => callback(error, []),
    );
  };
}

export function createConnector(routes: RouteList): buildConnector.connector {
  const dialRoute = buildConnector({ allowH2: false });
  const dialPublic = buildConnector({
    allowH2: false,
    lookup: publicLookup(routes, (hostname) => lookup(hostname, { all: true })),
  });
  return (options, callback) => {
    const route = findRoute(routes, new URL(`${options.protocol}//${options.host}`));
    if (!route) return dialPublic(options, callback);
    // `host` stays, so the certificate is still checked against the name in the URL.
    const target = { ...options, hostname: route.address, port: String(route.port) };
    return dialRoute(route.plainHttp ? { ...target, protocol: 'http:', servername: '' } : target, callback);
  };
}
