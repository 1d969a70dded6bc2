import { z } from 'zod';
import { grantLink, grantStatus } from '../oauth.ts';
import type { OperationTable } from '../operation.ts';
import { done, id, key } from '../values.ts';
import { target } from './implementations.ts';

const ofOwner = target.extend({
  /** Goes by the published version, for when the draft has moved on. */
  published: z.boolean().optional(),
});
const ofUser = target.extend({ tenantId: id, userId: id });
const disconnected = done.extend({
  /** Whether the provider also confirmed that it has ended the grant. That needs the flow's `revocationUrl`. */
  revoked: z.boolean(),
});

export const oauthOperations = {
  'oauth/status': {
    summary: "List an implementation's OAuth flows, and whether the tenant or the tester has connected each.",
    role: 'inspect',
    input: ofOwner,
    output: z.array(grantStatus),
  },
  'oauth/connect-link': {
    summary: 'Make a link that connects a flow for the tenant, or a per-user flow for tests.',
    role: 'build',
    input: ofOwner.extend({ key }),
    output: grantLink,
  },
  'oauth/disconnect': {
    summary: "Delete the tenant's or the tester's grant for a flow, and revoke it at the provider.",
    role: 'build',
    input: target.extend({ key }),
    output: disconnected,
  },
  'oauth/users/status': {
    summary: "List a published implementation's per-user flows, and whether this user has connected each.",
    role: 'execute',
    input: ofUser,
    output: z.array(grantStatus),
  },
  'oauth/users/connect-link': {
    summary: 'Make a link with which one end user connects their own account. Show it to nobody else.',
    role: 'execute',
    input: ofUser.extend({ key }),
    output: grantLink,
  },
  'oauth/users/disconnect': {
    summary: "Delete one end user's grant for a flow, and revoke it at the provider.",
    role: 'execute',
    input: ofUser.extend({ key }),
    output: disconnected,
  },
} as const satisfies OperationTable;
