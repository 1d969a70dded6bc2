import { createAccount, listAccounts, renameAccount, setPlan } from '../../activities/members/accounts.ts';
import { invite } from '../../activities/members/invitations.ts';
import { listMembers, removeMember, setMemberRole } from '../../activities/members/members.ts';
import type { memberOperations } from '../../sdk/contracts/operations/members.ts';
import type { Handlers } from '../handlers.ts';

export const memberHandlers: Handlers<typeof memberOperations> = {
  'members/list': listMembers,
  'members/invite': invite,
  'members/set-role': setMemberRole,
  'members/remove': removeMember,
  'accounts/rename': renameAccount,
  'accounts/list': listAccounts,
  'accounts/create': createAccount,
  'accounts/set-plan': setPlan,
};
