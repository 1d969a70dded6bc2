import type { Platform } from '../../infra/platform.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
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
export function deleteImplementation(
  { db }: Platform,
  caller: Caller,
  input: Input<'delete'>,
): Promise<Output<'delete'>> {
  return withDraft(db, caller.accountId, input, async (transaction, { id, tenantId, name }) => {
    await transaction.deleteFrom('implementations').where('id', '=', id).execute();
    await audit(transaction, caller, {
      action: 'implementation.deleted',
      subjectId: id,
      tenantId,
      details: { name },
    });
    return { ok: true };
  });
}
