import { sql, type Selectable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';

export type GrantRow = Selectable<Tables['oauthGrants']>;

/** Whose access ends. Each field that is given narrows it. */
export type Holder = { accountId: string } & Partial<
  Record<'tenantId' | 'implementationId' | 'userHash', string>
>;

/** Gives the grants that it deleted. Links go first, so that a sign-in that is finishing cannot add one afterwards. */
export async function forgetTokens(transaction: Database, holder: Holder): Promise<GrantRow[]> {
  for (const table of ['connectLinks', 'accessTokens'] as const) {
    await transaction
      .deleteFrom(table)
      .where(({ and }) => and(holder))
      .execute();
  }
  return transaction
    .deleteFrom('oauthGrants')
    .where(({ and }) => and(holder))
    .returningAll()
    .execute();
}

export async function deleteExpiredAccess(db: Database): Promise<void> {
  for (const table of ['connectLinks', 'accessTokens'] as const) {
    await db
      .deleteFrom(table)
      .where('expiresAt', '<', sql<Date>`now()`)
      .execute();
  }
}
