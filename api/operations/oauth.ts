import type { Caller } from '../../activities/accounts/caller.ts';
import { userHashOf } from '../../activities/agents/identity.ts';
import {
  disconnect,
  issueConnectLink,
  issueUserConnectLink,
  listGrants,
  listUserGrants,
  type UserTarget,
} from '../../activities/implementations/oauth.ts';
import type { Services } from '../../activities/services.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import type { oauthOperations } from '../../sdk/contracts/operations/oauth.ts';
import type { Handlers } from '../handlers.ts';

function withUser<Fields extends Input<'oauth/users/status'>>(
  services: Services,
  { accountId }: Caller,
  input: Fields,
): Fields & UserTarget {
  return { ...input, accountId, userHash: userHashOf(services, accountId, input.tenantId, input.userId) };
}

export const oauthHandlers: Handlers<typeof oauthOperations> = {
  'oauth/status': listGrants,
  'oauth/connect-link': issueConnectLink,
  'oauth/disconnect': disconnect,
  'oauth/users/status': (services, caller, input) =>
    listUserGrants(services, withUser(services, caller, input)),
  'oauth/users/connect-link': (services, caller, input) =>
    issueUserConnectLink(services, caller, withUser(services, caller, input)),
  'oauth/users/disconnect': (services, caller, input) =>
    disconnect(services, caller, withUser(services, caller, input)),
};
