import type { Platform } from '../../infra/platform.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { forgetTokens } from '../gateway/cleanup.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { revokeGrants, withSetups } from './deleted-grants.ts';
import { withDraft } from './find.ts';

export function setDisabled(
  { db }: Platform,
  caller: Caller,
  input: Input<'disable'>,
  disabled: boolean,
): Promise<Output<'disable'>> {
  return withDraft(db, caller.accountId, input, async (transaction, { id, tenantId }) => {
    await transaction.updateTable('implementations').set({ disabled }).where('id', '=', id).execute();
    const action = disabled ? 'implementation.disabled' : 'implementation.enabled';
    await audit(transaction, caller, { action, subjectId: id, tenantId });
    return { ok: true };
  });
}

/** Its calls stay in the ledger, as the record of what was sent. */
export async function deleteImplementation(
  services: GatewayServices,
  caller: Caller,
  input: Input<'delete'>,
): Promise<Output<'delete'>> {
  const { accountId } = caller;
  const deleted = await withDraft(
    services.db,
    accountId,
    input,
    async (transaction, { id, tenantId, name }) => {
      const grants = await withSetups(
        transaction,
        await forgetTokens(transaction, { accountId, implementationId: id }),
      );
      await transaction.deleteFrom('implementations').where('id', '=', id).execute();
      await audit(transaction, caller, {
        action: 'implementation.deleted',
        subjectId: id,
        tenantId,
        details: { name },
      });
      return grants;
    },
  );
  await revokeGrants(services, deleted);
  return { ok: true };
}
