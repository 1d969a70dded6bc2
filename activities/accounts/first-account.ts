import { sql } from 'kysely';
import { newId, sha256 } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { audit, operator } from './audit.ts';
import { mintToken } from './tokens.ts';

const CONFIGURED = 'TENON_OWNER_KEY';

/**
 * Makes the first account and its key. A changed `TENON_OWNER_KEY` takes the place of the one before,
 * and a revoked one stays revoked. Returns a generated key, the only time that it can be read.
 */
export function ensureFirstAccount({
  db,
  settings,
}: Platform): Promise<{ accountId: string; ownerKey?: string }> {
  return db.transaction().execute(async (transaction) => {
    await sql`select pg_advisory_xact_lock(hashtext('tenon first account'))`.execute(transaction);
    const existing = await transaction
      .selectFrom('accounts')
      .select('id')
      .orderBy('id')
      .limit(1)
      .executeTakeFirst();
    const accountId = existing?.id ?? newId('acc');
    if (!existing)
      await transaction
        .insertInto('accounts')
        .values({ id: accountId, name: 'My account', plan: 'platform-model' })
        .execute();

    const token = settings.TENON_OWNER_KEY;
    const isKnown = token
      ? await transaction
          .selectFrom('tokens')
          .select('id')
          .where('hash', '=', sha256(token))
          .executeTakeFirst()
      : existing;
    if (isKnown) return { accountId };

    const actor = operator(accountId, 'start');
    const replaced = await transaction
      .updateTable('tokens')
      .set({ revokedAt: sql`now()` })
      .where('accountId', '=', accountId)
      .where('name', '=', CONFIGURED)
      .where('revokedAt', 'is', null)
      .returning('id')
      .execute();
    for (const { id } of replaced) await audit(transaction, actor, { action: 'key.revoked', subjectId: id });
    const name = token ? CONFIGURED : 'Owner key';
    const key = await mintToken(transaction, { kind: 'account-key', accountId, tenantId: null, name, token });
    await audit(transaction, actor, { action: 'key.issued', subjectId: key.id });
    return { accountId, ownerKey: token ? undefined : key.token };
  });
}
