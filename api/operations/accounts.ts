import { defineExtension, listContracts, setLimits } from '../../activities/accounts/extensions.ts';
import { issueKey, listKeys, revokeKey } from '../../activities/accounts/keys.ts';
import { listTenants, saveTenant } from '../../activities/accounts/tenants.ts';
import type { accountOperations } from '../../sdk/contracts/operations/accounts.ts';
import type { Handlers } from '../handlers.ts';

export const accountHandlers: Handlers<typeof accountOperations> = {
  define: defineExtension,
  'set-limits': setLimits,
  'extensions/list': listContracts,
  'issue-key': issueKey,
  'revoke-key': revokeKey,
  'keys/list': listKeys,
  'tenants/save': saveTenant,
  'tenants/list': listTenants,
};
