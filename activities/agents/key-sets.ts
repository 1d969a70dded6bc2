import { createPublicKey, type JsonWebKey } from 'node:crypto';
import { newId } from '../../infra/ids.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { KeySet } from '../../sdk/contracts/operations/agents.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { AgentServices } from './types.ts';

/** RFC 7518, section 3.3. With a shorter key, no token would verify. */
const MIN_RSA_BITS = 2048;

function checkKeys({ egress }: AgentServices, { jwksUrl, keys }: KeySet): void {
  if (!jwksUrl === !keys) throw new TenonError('INVALID_REQUEST', 'Give either "jwksUrl" or "keys".');
  if (keys?.some((key) => 'd' in key || 'k' in key)) {
    throw new TenonError('SECRET_IN_CONTENT', 'Give public keys only. One of these can sign tokens.');
  }
  try {
    if (jwksUrl) egress.account.check(jwksUrl);
    for (const key of keys ?? []) {
      const { asymmetricKeyDetails } = createPublicKey({ key: key as JsonWebKey, format: 'jwk' });
      if ((asymmetricKeyDetails?.modulusLength ?? MIN_RSA_BITS) < MIN_RSA_BITS)
        throw new Error(`An RSA key needs ${MIN_RSA_BITS} bits or more.`);
    }
  } catch (error) {
    throw new TenonError('INVALID_REQUEST', `${jwksUrl ? 'jwksUrl' : 'keys'}: ${(error as Error).message}`);
  }
}

export async function saveKeySet(
  services: AgentServices,
  caller: Caller,
  keySet: Input<'key-sets/save'>,
): Promise<Output<'key-sets/save'>> {
  checkKeys(services, keySet);
  const { accountId } = caller;
  const { issuer, audience, jwksUrl, claims } = keySet;
  const settings = stringifyJson(keySet);
  return services.db.transaction().execute(async (transaction) => {
    const saved = await transaction
      .insertInto('keySets')
      .values({ id: newId('jwks'), accountId, issuer, audience, settings })
      .onConflict((conflict) =>
        conflict
          .columns(['issuer', 'audience'])
          .doUpdateSet({ settings })
          .where('keySets.accountId', '=', accountId),
      )
      .returning('id')
      .executeTakeFirst();
    if (!saved) throw new TenonError('CONFLICT', 'Another account already uses this issuer and audience.');
    const details = { issuer, audience, jwksUrl, claims };
    await audit(transaction, caller, { action: 'key-set.saved', subjectId: saved.id, details });
    return { id: saved.id, ...keySet };
  });
}

export async function listKeySets({ db }: AgentServices, caller: Caller): Promise<Output<'key-sets/list'>> {
  const rows = await db
    .selectFrom('keySets')
    .select(['id', 'settings'])
    .where('accountId', '=', caller.accountId)
    .orderBy('id')
    .execute();
  return rows.map(({ id, settings }) => ({ id, ...JSON.parse(settings) }));
}

export function deleteKeySet(
  { db }: AgentServices,
  caller: Caller,
  { id }: Input<'key-sets/delete'>,
): Promise<Output<'key-sets/delete'>> {
  return db.transaction().execute(async (transaction) => {
    const { numDeletedRows } = await transaction
      .deleteFrom('keySets')
      .where('accountId', '=', caller.accountId)
      .where('id', '=', id)
      .executeTakeFirst();
    if (numDeletedRows === 0n) throw new TenonError('NOT_FOUND', 'There is no such key set.');
    await audit(transaction, caller, { action: 'key-set.deleted', subjectId: id });
    return { ok: true };
  });
}
