import type { Connection, GatewaySession, SessionOptions } from '../../activities/gateway/session-types.ts';
import { openSession } from '../../activities/gateway/session.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';

export const API = 'api.example.test';

export function secretField(key: string, fields = {}) {
  return { key, label: key, type: 'secret', required: true, hosts: [API], ...fields };
}

/** An approved implementation that may call `API`, with one request secret per entry of `secrets`. */
export function connectionWith(secrets: Record<string, string> = {}, artifact = {}, fields = {}): Connection {
  return {
    accountId: 'account',
    tenantId: 'tenant',
    implementationId: 'implementation',
    shared: false,
    config: {},
    secrets,
    artifact: {
      capabilities: { externalHttp: true, secrets: true },
      network: { allowedHosts: [API] },
      setupSchema: Object.keys(secrets).map((key) => secretField(key)),
      ...artifact,
    },
    ...fields,
  };
}

/** A session as tool code meets it, except that a failure comes back as `{ error }`. */
export function openRun(services, connection: Connection, options: Partial<SessionOptions> = {}) {
  const session: GatewaySession = openSession(services, connection, {
    constraints: { timeoutMs: 60_000, maxHttpCalls: 100 },
    beforeWrite: async () => {},
    ...options,
  });
  const read = (reply) => (reply.ok ? parseJson(reply.json) : { error: reply.error });
  return {
    session,
    credentials: session.credentials,
    request: async (request = {}) =>
      read(await session.request(stringifyJson({ url: `https://${API}/`, ...request }))),
    exchange: async (key: string) => read(await session.exchange(key)),
  };
}
