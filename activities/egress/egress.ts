import { Agent } from 'undici';
import type { Settings } from '../../infra/config.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import { createConnector } from './connect.ts';
import { createFetch } from './fetch.ts';
import { observeUpstream } from './observe.ts';
import { checkUrl, parseRoutes, type RouteList } from './routes.ts';
import { send, type EgressRequest, type EgressResponse } from './send.ts';

/** Reaches public hosts over HTTPS on 443, and the hosts of one route list. Failures are `EgressError`s. */
export interface EgressClient {
  /** Refuses what can be refused with no lookup. For checking an address when it is saved. */
  check(url: string | URL): URL;
  /** Answers with any status, a redirect included, and with the body decompressed. Never retries. */
  request(request: EgressRequest): Promise<EgressResponse>;
  /** For SDKs and streamed replies. Follows no redirect, and reads 32 MiB at most. */
  fetch: typeof fetch;
}

export interface Egress extends AsyncDisposable {
  /** For addresses that tenants choose. */
  tenant: EgressClient;
  /** For addresses that the account chooses. */
  account: EgressClient;
}

function createClient(routes: RouteList, resources: AsyncDisposableStack): EgressClient {
  // Each list has its own connections, so that one never borrows a socket that the other opened.
  // With HTTP/2, as with pipelining, undici would send a request again when its connection closes.
  const agent = new Agent({
    connect: createConnector(routes),
    allowH2: false,
    maxHeaderSize: limits.responseHeaderBytes,
  });
  resources.defer(() => agent.destroy());
  return {
    check: (url) => checkUrl(routes, url),
    async request(request) {
      const url = checkUrl(routes, request.url);
      return observeUpstream(url, request.method, () => send(agent, url, request));
    },
    fetch: createFetch(agent, routes),
  };
}

export function createEgress(
  settings: Pick<Settings, 'TENON_TENANT_ROUTES' | 'TENON_ACCOUNT_ROUTES'>,
): Egress {
  const resources = new AsyncDisposableStack();
  return {
    tenant: createClient(parseRoutes('TENON_TENANT_ROUTES', settings.TENON_TENANT_ROUTES), resources),
    account: createClient(parseRoutes('TENON_ACCOUNT_ROUTES', settings.TENON_ACCOUNT_ROUTES), resources),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
