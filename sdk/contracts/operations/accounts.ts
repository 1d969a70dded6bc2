import { z } from 'zod';
import { constraints, contract, extensionDefinition } from '../extension.ts';
import type { OperationTable } from '../operation.ts';
import { done, id, key, line, page, paging, timestamp } from '../values.ts';

const keyRole = z.enum(['account', 'manage', 'execute']);
const accessKey = z.object({ id: z.string(), role: keyRole, tenantId: z.string().nullable() });

const tenant = z.object({
  tenantId: z.string(),
  name: z.string().nullable(),
  domain: z.string().nullable(),
  authId: z.string().nullable(),
  createdAt: timestamp,
});

export const accountOperations = {
  define: {
    summary: 'Create an extension point. Repeating the same definition changes nothing.',
    role: 'account',
    input: extensionDefinition,
    output: contract,
  },
  'set-limits': {
    summary: "Change an extension's limits.",
    role: 'account',
    input: z.strictObject({ extensionKey: key, constraints: constraints.partial() }),
    output: contract,
  },
  'extensions/list': {
    summary: "List the account's extensions.",
    role: 'report',
    input: z.strictObject({}),
    output: z.array(contract),
  },
  'issue-key': {
    summary: 'Issue an access key. Its token is shown only in this reply.',
    role: 'account',
    input: z.strictObject({ tenantId: id.optional(), role: keyRole, name: line(200).optional() }),
    output: accessKey.extend({ token: z.string() }),
  },
  'revoke-key': {
    summary: 'Revoke a key or token, at once.',
    role: 'account',
    input: z.strictObject({ id }),
    output: done,
  },
  'keys/list': {
    summary: 'List access keys, newest first.',
    role: 'report',
    input: z.strictObject({ tenantId: id.optional(), search: line(200).optional(), ...paging }),
    output: page(
      accessKey.extend({
        name: z.string().nullable(),
        createdAt: timestamp,
        revokedAt: timestamp.nullable(),
      }),
    ),
  },
  'tenants/save': {
    summary: "Set a tenant's name, domain or auth id. Null clears one.",
    role: 'account',
    input: z.strictObject({
      tenantId: id,
      name: line(200).nullish(),
      domain: line(253).toLowerCase().nullish(),
      authId: id.nullish(),
    }),
    output: tenant,
  },
  'tenants/list': {
    summary: "List the account's tenants. A tenant's key sees only its own.",
    role: 'inspect',
    input: z.strictObject({ search: line(200).optional(), ...paging }),
    output: page(tenant),
  },
} as const satisfies OperationTable;
