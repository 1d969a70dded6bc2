import { sql, type RawBuilder } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { emit } from '../webhooks/emit.ts';
import type { GatewayServices } from './session-types.ts';
import type { Owner } from './tables.ts';
import { TOKEN_TIMEOUT_SECONDS, UNSTATED_LIFETIME_SECONDS } from './token-request.ts';

/** Outlasts the request that it guards. */
const LEASE_SECONDS = TOKEN_TIMEOUT_SECONDS + 10;

/** Stands in for the end user in tests, so that a builder's own account never serves a published run. */
export const TESTER = 'tester';

export interface Grant {
  accessToken: string;
  refreshToken?: string;
  /** The provider stated no lifetime. Salesforce's tokens expire even so, and others' never do. */
  isOpenEnded?: boolean;
  /** What was approved when the person connected. A flow that asks for more needs a new connection. */
  scopes: string[];
  hosts: string[];
}

/** `sealed` differs after every write, so it also serves as the row's version. */
export interface StoredGrant {
  id: string;
  sealed: string | null;
  expired: boolean;
  refused: boolean;
  /** Undefined once it is dead. */
  grant?: Grant;
}

export interface GrantValues {
  sealed: string | null;
  expiresAt: RawBuilder<Date> | null;
  refused: boolean;
  announced: boolean;
  leaseUntil: null;
}

export const DEAD: GrantValues = {
  sealed: null,
  expiresAt: null,
  refused: false,
  announced: true,
  leaseUntil: null,
};

/** The refresh token stays, and the next run offers it again. */
export const REFUSED: Partial<GrantValues> = { refused: true, expiresAt: sql`now()`, leaseUntil: null };

function after(seconds: number): RawBuilder<Date> {
  return sql`now() + make_interval(secs => ${seconds})`;
}

/** An open-ended token stays in use until the next attempt to refresh it. */
export const POSTPONED: Partial<GrantValues> = {
  expiresAt: after(UNSTATED_LIFETIME_SECONDS),
  leaseUntil: null,
};

const FIND_GRANT =
  'select id, sealed, refused, coalesce(expires_at <= now(), false) as expired from oauth_grants where id = $1';

export async function openGrant({ vault }: GatewayServices, id: string, sealed: string): Promise<Grant> {
  return JSON.parse(await vault.open(sealed, { owner: id, field: 'grant' }));
}

export async function findGrant(services: GatewayServices, id: string): Promise<StoredGrant | undefined> {
  const [row] = await services.prepared<StoredGrant>(FIND_GRANT, [id]);
  return row?.sealed ? { ...row, grant: await openGrant(services, id, row.sealed) } : row;
}

export function sealGrant(
  { vault }: GatewayServices,
  id: string,
  grant: Grant,
  lifetime: number | null,
): GrantValues {
  const seconds = lifetime ?? (grant.refreshToken ? UNSTATED_LIFETIME_SECONDS : null);
  return {
    sealed: vault.seal(JSON.stringify({ ...grant, isOpenEnded: lifetime === null }), {
      owner: id,
      field: 'grant',
    }),
    expiresAt: seconds === null ? null : after(seconds),
    refused: false,
    announced: false,
    leaseUntil: null,
  };
}

export async function saveGrant(
  db: Database,
  row: Owner & { id: string; key: string },
  values: GrantValues,
): Promise<void> {
  await db
    .insertInto('oauthGrants')
    .values({ ...row, ...values })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(values))
    .execute();
}

/** Of all who read this version of the grant, one at a time gets true. */
export async function leaseGrant(db: Database, { id, sealed }: StoredGrant): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('oauthGrants')
    .set({ leaseUntil: after(LEASE_SECONDS) })
    .where('id', '=', id)
    .where('sealed', '=', sealed)
    .where(sql<boolean>`coalesce(lease_until < now(), true)`)
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

/** Changes nothing if the person has reconnected or disconnected since `stored` was read. */
export async function updateGrant(
  db: Database,
  { id, sealed }: StoredGrant,
  values: Partial<GrantValues>,
): Promise<void> {
  await db.updateTable('oauthGrants').set(values).where('id', '=', id).where('sealed', '=', sealed).execute();
}

/** Marks a grant as dead or refused. Only the first to find that out about a token tells the account's webhooks. */
export function breakGrant(
  db: Database,
  { id, sealed }: StoredGrant,
  values: Partial<GrantValues>,
): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    const before = await transaction
      .selectFrom('oauthGrants')
      .select(['accountId', 'tenantId', 'implementationId', 'userHash', 'key', 'announced'])
      .where('id', '=', id)
      .where('sealed', '=', sealed)
      .forUpdate()
      .executeTakeFirst();
    if (!before) return;
    await transaction
      .updateTable('oauthGrants')
      .set({ ...values, announced: true })
      .where('id', '=', id)
      .execute();
    const { accountId, announced, ...data } = before;
    if (!announced && data.userHash !== TESTER)
      await emit(transaction, accountId, 'connection.reconnect_needed', data);
  });
}
