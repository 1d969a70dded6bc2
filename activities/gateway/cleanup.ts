import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';

/** For a tenant that removes its connection to a shared implementation: its users' grants go too. */
export async function forgetTokens(db: Database, implementationId: string, tenantId: string): Promise<void> {
  for (const table of ['connectLinks', 'oauthGrants', 'accessTokens'] as const) {
    await db
      .deleteFrom(table)
      .where('implementationId', '=', implementationId)
      .where('tenantId', '=', tenantId)
      .execute();
  }
}

export async function deleteExpiredAccess(db: Database): Promise<void> {
  for (const table of ['connectLinks', 'accessTokens'] as const) {
    await db
      .deleteFrom(table)
      .where('expiresAt', '<', sql<Date>`now()`)
      .execute();
  }
}
