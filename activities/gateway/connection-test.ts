import type { ConnectionTest } from '../../sdk/contracts/access.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type {
  Connection,
  GatewayReply,
  GatewayServices,
  GatewaySession,
  SessionOptions,
} from './session-types.ts';
import { openSession } from './session.ts';

export type ConnectionResult = ({ ok: true } | { ok: false; error: ExecutionError }) & { httpCalls: number };

async function sendCheck(
  session: GatewaySession,
  { artifact, config }: Connection,
  test: ConnectionTest,
): Promise<GatewayReply> {
  if (test.kind === 'exchange') return session.exchange(test.exchange);
  const { url, headers, credentials = [], basic } = test;
  const references = new Map(Object.entries(session.credentials));
  for (const { key } of [...(artifact.tokenExchanges ?? []), ...(artifact.oauth ?? [])]) {
    if (!credentials.some(({ credential }) => credential === key)) continue;
    const token = await session.exchange(key);
    if (!token.ok) return token;
    references.set(key, JSON.parse(token.json));
  }
  const valueOf = (key: string): string =>
    references.get(key) ?? String(Object.hasOwn(config, key) ? config[key] : '');
  const request: HttpRequest = {
    url,
    headers: { accept: 'application/json, */*;q=0.8', ...headers },
    credentials: credentials.map((binding) => ({
      ...binding,
      credential: references.get(binding.credential) ?? '',
    })),
    basic: basic && {
      username: valueOf(basic.username),
      password: basic.password && valueOf(basic.password),
    },
    responseType: 'base64',
  };
  return session.request(stringifyJson(request));
}

/** Runs the plan's fixed check of the credentials. No tool code runs, and no reply or token comes back. */
export async function testConnection(
  services: GatewayServices,
  connection: Connection,
  options: Pick<SessionOptions, 'constraints' | 'delegatedToken' | 'userHash' | 'signal'>,
): Promise<ConnectionResult> {
  const test = connection.artifact.implementationPlan?.connectionTest;
  if (!test) {
    throw new TenonError(
      'CONNECTION_TEST_UNAVAILABLE',
      'This implementation has no connection test. Test one of its tools.',
    );
  }
  const session = openSession(services, connection, {
    ...options,
    readOnly: true,
    freshTokens: true,
    beforeWrite: async () => {},
  });
  try {
    const reply = await sendCheck(session, connection, test);
    const { httpCalls } = session;
    return reply.ok ? { ok: true, httpCalls } : { ok: false, error: reply.error, httpCalls };
  } finally {
    session.close();
  }
}
