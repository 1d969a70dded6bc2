import { userHashOf } from '../../activities/agents/identity.ts';
import { deleteTenant, deleteUser } from '../../activities/retention/delete.ts';
import { exportRecords } from '../../activities/retention/export.ts';
import type { dataOperations } from '../../sdk/contracts/operations/data.ts';
import type { Handlers } from '../handlers.ts';

export const dataHandlers: Handlers<typeof dataOperations> = {
  'tenants/export': exportRecords,
  'tenants/delete': deleteTenant,
  'users/export': exportRecords,
  'users/delete': deleteUser,
  'users/hash': async (services, { accountId }, { tenantId, userId }) => ({
    userHash: userHashOf(services, accountId, tenantId, userId),
  }),
};
