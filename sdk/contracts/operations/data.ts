import { z } from 'zod';
import { email } from '../agent.ts';
import type { OperationTable } from '../operation.ts';
import { done, id, json, line, page, paging } from '../values.ts';

const user = { tenantId: id, userId: id };
const exportPaging = { ...paging, cursor: line(4000).optional() };
const records = page(z.object({ type: z.string(), data: z.record(z.string(), json) }));

export const dataOperations = {
  'tenants/export': {
    summary: 'Page through all that is stored for a tenant, except its secrets. Audited.',
    role: 'account',
    input: z.strictObject({ tenantId: id, ...exportPaging }),
    output: records,
  },
  'tenants/delete': {
    summary: 'Delete a tenant and all that is stored for it.',
    role: 'account',
    input: z.strictObject({ tenantId: id }),
    output: done,
  },
  'users/export': {
    summary: 'Page through all that is stored about an end user, except tokens. Audited.',
    role: 'account',
    input: z.strictObject({ ...user, ...exportPaging }),
    output: records,
  },
  'users/delete': {
    summary: 'Delete all that is stored about an end user. Repeating it changes nothing.',
    role: 'account',
    input: z.strictObject({
      ...user,
      /** Taken off the tenant's access lists, as are the addresses on the user's conversations. */
      email: email.optional(),
    }),
    output: done,
  },
  'users/hash': {
    summary: 'Get the hash that names an end user in webhooks, usage and the audit log.',
    role: 'account',
    input: z.strictObject(user),
    output: z.object({ userHash: z.string() }),
  },
} as const satisfies OperationTable;
