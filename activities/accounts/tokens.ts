import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { sharedRead } from '../../infra/database/rounds.ts';
import { newId, newToken, sha256 } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Caller, Scope } from './caller.ts';

export interface TokenRequest extends Pick<Caller, 'kind' | 'accountId' | 'tenantId'> {
  scope?: Scope;
  name?: string;
  /** Keys have none. */
  lifetimeSeconds?: number;
  /** A value that the operator chose, in place of a generated one. */
  token?: string;
}

export interface MintedToken {
  id: string;
  token: string;
  expiresAt: Date | null;
}

/** Makes an access key or a short-lived scoped token. The tenant must exist. */
export async function mintToken(db: Database, request: TokenRequest): Promise<MintedToken> {
  const { kind, accountId, tenantId, name, lifetimeSeconds, token = newToken('tenon') } = request;
  const row = await db
    .insertInto('tokens')
    .values({
      id: newId(lifetimeSeconds ? 'tok' : 'key'),
      hash: sha256(token),
      kind,
      accountId,
      tenantId,
      name,
      scope: stringifyJson(request.scope ?? {}),
      expiresAt: lifetimeSeconds ? sql`now() + make_interval(secs => ${lifetimeSeconds})` : null,
    })
    .returning(['id', 'expiresAt'])
    .executeTakeFirstOrThrow();
  return { ...row, token };
}

export function requireActive(account: { active: boolean }): void {
  if (!account.active) throw new TenonError('PRODUCT_INACTIVE', "This account's product is not active.");
}

const findCaller = sharedRead<Omit<Caller, 'scope'> & { scope: string; active: boolean }>(`
  select t.id, t.kind, t.account_id as "accountId", t.tenant_id as "tenantId", t.scope, a.active
  from tokens t join accounts a on a.id = t.account_id
  where t.hash = $1 and t.revoked_at is null and (t.expires_at is null or t.expires_at > now())`);

/** Asks the database every time, so that a revocation holds at once in every process. */
export async function verifyToken({ prepared }: Platform, token: string): Promise<Caller> {
  const [row] = await findCaller(prepared, [sha256(token)]);
  if (!row) throw new TenonError('UNAUTHORIZED', 'This key or token is unknown, revoked or expired.');
  const { active, scope, ...caller } = row;
  requireActive({ active });
  return { ...caller, scope: parseJson<Scope>(scope) };
}

/** Uses up a single-use token. Of callers that race, exactly one gets true. */
export async function spendToken(db: Database, id: string): Promise<boolean> {
  const spent = await db
    .updateTable('tokens')
    .set({ revokedAt: sql`now()` })
    .where('id', '=', id)
    .where('revokedAt', 'is', null)
    .where('expiresAt', '>', sql<Date>`now()`)
    .executeTakeFirst();
  return spent.numUpdatedRows > 0n;
}

export async function deleteExpiredTokens(db: Database): Promise<void> {
  await db
    .deleteFrom('tokens')
    .where('expiresAt', '<', sql<Date>`now() - interval '1 hour'`)
    .execute();
}
