import { z } from 'zod';
import type { OperationTable } from '../operation.ts';
import { done, id, line, timestamp } from '../values.ts';

export const memberRole = z.enum(['owner', 'admin', 'support', 'viewer']);

/** Whether an account with no provider of its own may spend the platform's model key. */
const plan = z.enum(['own-model', 'platform-model']);

const account = z.object({
  id: z.string(),
  name: z.string(),
  plan,
  active: z.boolean(),
  createdAt: timestamp,
});
const invitation = z.object({
  id: z.string(),
  email: z.string().nullable(),
  role: memberRole,
  expiresAt: timestamp,
});

/** `url` is null when the link went by email. */
const sentInvitation = invitation.extend({ url: z.string().nullable() });
const email = z.string().trim().toLowerCase().pipe(z.email().max(254));

export type MemberRole = z.infer<typeof memberRole>;
export type Plan = z.infer<typeof plan>;
export type Account = z.infer<typeof account>;
export type SentInvitation = z.infer<typeof sentInvitation>;

export interface Membership extends Account {
  role: MemberRole;
  /** The first account runs the installation: its owners make other accounts and set their plans. */
  operates: boolean;
}

/** What the dashboard needs before it can show anything. */
export interface SignInState {
  methods: { email: boolean; social: ('google' | 'github')[] };
  /** False until the first start's link has been used. */
  hasOwner: boolean;
  person: { id: string; name: string; email: string } | null;
  accounts: Membership[];
  /** The invitation that this browser has opened, while it holds. */
  invitation: { accountName: string; email: string | null; role: MemberRole } | null;
}

export const memberOperations = {
  'members/list': {
    summary: "List the account's members and open invitations.",
    role: 'report',
    input: z.strictObject({}),
    output: z.object({
      members: z.array(
        z.object({
          id: z.string(),
          name: z.string(),
          email: z.string(),
          role: memberRole,
          createdAt: timestamp,
        }),
      ),
      invitations: z.array(invitation),
    }),
  },
  'members/invite': {
    summary: 'Invite a person to the dashboard. This replaces an earlier invitation to the same address.',
    role: 'own',
    input: z.strictObject({ email, role: memberRole }),
    output: sentInvitation,
  },
  'members/set-role': {
    summary: "Change a member's role. An account always keeps an owner.",
    role: 'own',
    input: z.strictObject({ id, role: memberRole }),
    output: done,
  },
  'members/remove': {
    summary: 'Remove a member or withdraw an invitation, at once.',
    role: 'own',
    input: z.strictObject({ id }),
    output: done,
  },
  'accounts/rename': {
    summary: 'Rename this account.',
    role: 'own',
    input: z.strictObject({ name: line(200) }),
    output: done,
  },
  'accounts/list': {
    summary: 'List every account of the installation. Any account but the first sees only itself.',
    role: 'own',
    input: z.strictObject({}),
    output: z.array(account),
  },
  'accounts/create': {
    summary: 'Create an account and invite its owner. Only the first account may.',
    role: 'own',
    input: z.strictObject({ name: line(200), ownerEmail: email, plan: plan.default('own-model') }),
    output: account.extend({ invitation: sentInvitation }),
  },
  'accounts/set-plan': {
    summary: "Change an account's plan, or switch its product on or off. Only the first account may.",
    role: 'own',
    input: z.strictObject({ id, plan, active: z.boolean() }),
    output: done,
  },
} as const satisfies OperationTable;
