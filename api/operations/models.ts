import {
  configureProvider,
  providerStatus,
  removeProvider,
} from '../../activities/models/account-provider.ts';
import type { modelOperations } from '../../sdk/contracts/operations/models.ts';
import type { Handlers } from '../handlers.ts';

export const modelHandlers: Handlers<typeof modelOperations> = {
  'configure-provider': configureProvider,
  'remove-provider': removeProvider,
  'authoring/provider-status': providerStatus,
};
