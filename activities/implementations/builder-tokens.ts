import type { Platform } from '../../infra/platform.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { mintToken } from '../accounts/tokens.ts';

export function mintBuilderToken(
  { db }: Platform,
  caller: Caller,
  { extensionKey, tenantId, lifetimeSeconds }: Input<'builder-token'>,
): Promise<Output<'builder-token'>> {
  const { accountId } = caller;
  return db.transaction().execute(async (transaction) => {
    await getContract(transaction, accountId, extensionKey);
    await ensureTenant(transaction, accountId, tenantId);
    const scope = { extensionKey };
    const { id, token, expiresAt } = await mintToken(transaction, {
      kind: 'builder-token',
      accountId,
      tenantId,
      scope,
      lifetimeSeconds,
    });
    await audit(transaction, caller, {
      action: 'builder-token.issued',
      subjectId: id,
      tenantId,
      details: scope,
    });
    return { id, token, expiresAt: expiresAt!.toISOString() };
  });
}
