import { z } from 'zod';
import { submission } from '../draft.ts';
import { limits } from '../limits.ts';
import type { OperationTable } from '../operation.ts';
import { id, key, line, revision } from '../values.ts';
import { owner } from './authoring.ts';

/** Quotes and line breaks take more room inside a JSON string. */
const maxBytes = limits.descriptionBytes * 1.25;

const source = {
  /** The text of a Swagger 2.0 or OpenAPI 3 file, in JSON or YAML. Give this or `url`. */
  document: z.string().optional(),
  url: z.string().trim().max(2000).optional(),
};

export const authOptions = z.strictObject({
  /** The security scheme to use where an operation takes several. */
  scheme: z.string().optional(),
  /** How an OAuth token is got. `token` is pasted; `delegated` is the signed-in user's, for any bearer scheme. */
  flow: z.enum(['clientCredentials', 'authorizationCode', 'token', 'delegated']).optional(),
  /** Whether one authorization serves the tenant, which is the default, or each end user gives their own. */
  per: z.enum(['tenant', 'user']).optional(),
  /** How the OAuth client proves itself. `basic` if omitted. */
  clientAuthentication: z.enum(['body', 'basic']).optional(),
});

const route = { id: z.string(), method: z.string(), path: z.string() };

const inspection = z.object({
  title: z.string(),
  description: z.string(),
  version: z.string(),
  specification: z.string(),
  servers: z.array(z.string()),
  /** Whether the file names no server that Tenon can reach, so that `import` needs `baseUrl`. */
  needsBaseUrl: z.boolean(),
  securitySchemes: z.array(z.object({ name: z.string(), type: z.string(), flows: z.array(z.string()) })),
  operations: z.array(
    z.object({
      ...route,
      operationId: z.string().optional(),
      summary: z.string(),
      tags: z.array(z.string()),
      effect: z.enum(['read', 'write']),
      readOnly: z.boolean(),
      deprecated: z.boolean(),
      /** The ways to sign in. Each is the schemes that it needs; an empty one needs none. */
      auth: z.array(z.array(z.string())),
      /** Why the operation would be skipped. */
      problem: z.string().optional(),
    }),
  ),
});

const changes = z.object({
  added: z.array(z.string()),
  removed: z.array(z.string()),
  /** `parts` are fields of the resource, or `request` for its code. */
  changed: z.array(z.object({ key: z.string(), parts: z.array(z.string()) })),
  /** Which of `network`, `setupSchema`, `tokenExchanges` and `oauth` differ. */
  access: z.array(z.string()),
});

const importReport = z.object({
  /** Operations that did not become tools. */
  skipped: z.array(z.object({ ...route, reason: z.string() })),
  /** What was left out of, or assumed for, operations that did. */
  notes: z.array(z.object({ message: z.string(), operations: z.array(z.string()) })),
});

export type AuthOptions = z.infer<typeof authOptions>;
export type Inspection = z.infer<typeof inspection>;
export type ImportChanges = z.infer<typeof changes>;
export type ImportReport = z.infer<typeof importReport>;

export const openapiOperations = {
  'authoring/inspect': {
    summary: 'List the operations of an OpenAPI file, for picking.',
    role: 'build',
    maxBytes,
    input: z.strictObject({ extensionKey: key.optional(), ...owner, ...source }),
    output: inspection,
  },
  'authoring/import': {
    summary: 'Turn operations of an OpenAPI file into a draft, with no model.',
    role: 'build',
    maxBytes,
    input: z.strictObject({
      extensionKey: key,
      ...owner,
      ...source,
      /** Ids from `inspect`. All if omitted. */
      operations: z.array(z.string()).min(1).optional(),
      /** Replaces the file's server. One label of its host may be `{field}`, which each tenant fills in. */
      baseUrl: z.string().trim().max(1000).optional(),
      name: line(200).optional(),
      auth: authOptions.optional(),
      /** Replaces this implementation's draft, and answers with what changed. */
      implementationId: id.optional(),
      expectedRevision: revision.optional(),
    }),
    output: submission.extend({ ...importReport.shape, changes: changes.nullable() }),
  },
} as const satisfies OperationTable;
