import { sql } from 'kysely';
import pg from 'pg';
import type { TokenExchange } from '../../sdk/contracts/access.ts';
import { compose } from './compose.ts';
import type { Credentials } from './credentials.ts';
import { approvedOrigin, egressFor } from './destination.ts';
import { Filler } from './filler.ts';
import type { Connection, GatewayServices } from './session-types.ts';
import type { Owner } from './tables.ts';
import { postForToken, readToken, UNSTATED_LIFETIME_SECONDS, type TokenRequest } from './token-request.ts';

const FOREIGN_KEY_VIOLATION = '23503';
const FIND_TOKEN = 'select sealed from access_tokens where id = $1 and expires_at > now()';

/** What a source of tokens knows of the run that asks. */
export interface TokenContext {
  services: GatewayServices;
  connection: Connection;
  credentials: Credentials;
  userHash?: string;
}

export interface TokenDemand {
  /** A token that the API has just refused. */
  refused?: string;
  /** Passes over the cache, to prove that the stored credentials still work. */
  fresh?: boolean;
}

/** Runs that need the same token at the same time share one request. */
const underWay = new Map<string, Promise<string>>();

async function composeExchange(
  { connection, credentials }: TokenContext,
  recipe: TokenExchange,
): Promise<[TokenRequest, Filler]> {
  const { url, headers, body, bodyEncoding, basic } = recipe;
  const origin = approvedOrigin(connection, url);
  const filler = new Filler(credentials, origin.hostname, ['exchange', 'request']);
  const bindings = recipe.credentials?.map((binding) => ({
    ...binding,
    credential: credentials.placeholderOfField(binding.credential),
  }));
  const username = basic && credentials.placeholderOfField(basic.username);
  const password = basic?.password && credentials.placeholderOfField(basic.password);
  const isOAuth = body?.grant_type !== undefined;
  const wire: TokenRequest = await compose(
    origin,
    {
      url,
      method: 'POST',
      headers,
      body,
      bodyEncoding,
      credentials: bindings,
      basic: username && !isOAuth ? { username, password } : undefined,
    },
    filler,
  );
  if (username && isOAuth) wire.basic = [filler.reveal(username), filler.text(password ?? '')];
  return [wire, filler];
}

async function cacheToken(
  { db, vault }: GatewayServices,
  owner: Owner,
  id: string,
  value: string,
  seconds: number,
): Promise<void> {
  const token = {
    sealed: vault.seal(value, { owner: id, field: 'access token' }),
    expiresAt: sql<Date>`now() + make_interval(secs => ${seconds})`,
  };
  await db
    .insertInto('accessTokens')
    .values({ ...owner, id, ...token })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(token))
    .execute()
    .catch((error: unknown) => {
      // Its owner was deleted during the run, so there is nobody to keep it for.
      if (!(error instanceof pg.DatabaseError) || error.code !== FOREIGN_KEY_VIOLATION) throw error;
    });
}

/** The token of an exchange: from the encrypted cache while it lasts, and otherwise from the server. */
export async function exchangeToken(
  context: TokenContext,
  recipe: TokenExchange,
  demand: TokenDemand,
): Promise<string> {
  const { services, connection } = context;
  const { accountId, tenantId, implementationId, artifact } = connection;
  const [wire, filler] = await composeExchange(context, recipe);
  const id = services.vault.digest(
    'access token',
    JSON.stringify([implementationId, tenantId, wire, recipe.tokenPath]),
  );

  async function obtain(): Promise<string> {
    const [row] = demand.fresh ? [] : await services.prepared<{ sealed: string }>(FIND_TOKEN, [id]);
    const cached = row && (await services.vault.open(row.sealed, { owner: id, field: 'access token' }));
    if (cached && cached !== demand.refused) return cached;
    const reply = await postForToken(egressFor(services, connection), wire);
    const { value, lifetime } = readToken(reply, recipe.tokenPath, recipe.expiresInPath);
    const isDelegated = [...filler.used.keys()].some(({ key }) =>
      artifact.setupSchema?.some((field) => field.key === key && field.type === 'delegated'),
    );
    const owner = {
      accountId,
      tenantId,
      implementationId,
      userHash: (isDelegated && context.userHash) || null,
    };
    await cacheToken(services, owner, id, value, lifetime ?? UNSTATED_LIFETIME_SECONDS);
    return value;
  }

  const flight = JSON.stringify([id, demand]);
  if (!underWay.has(flight))
    underWay.set(
      flight,
      obtain().finally(() => underWay.delete(flight)),
    );
  return underWay.get(flight)!;
}
