import { z } from 'zod';
import { config, connectionTest, oauthFlow, setupField, tokenExchange } from './access.ts';
import { artifact, metadata, resource } from './artifact.ts';
import { errorCode, executionError } from './execution.ts';
import { issue, timestamp } from './values.ts';

/** What a person approves before any request is sent. Hosts have their `{field}` labels filled in. */
export const permissions = z.object({
  hosts: z.array(z.string()),
  credentials: z.array(
    z.object({
      key: z.string(),
      type: z.enum(['secret', 'delegated']),
      hosts: z.array(z.string()),
      usage: z.enum(['request', 'exchange', 'signing']),
    }),
  ),
  tokenExchanges: z.array(tokenExchange),
  oauth: z.array(oauthFlow),
  connectionTest: connectionTest.nullable(),
  /** The resources that are held to GET and HEAD, and whether there are others. */
  readOnly: z.array(z.string()),
  writes: z.boolean(),
});

export const setupStatus = z.object({
  /** The fields that this owner fills in. */
  schema: z.array(setupField),
  config,
  /** Whether each secret field has a value. */
  secrets: z.record(z.string(), z.boolean()),
  /** Required fields with no value. */
  missing: z.array(z.string()),
  permissions,
  permissionsApproved: z.boolean(),
  ready: z.boolean(),
});

/** The latest test of one resource, at the draft's revision. */
export const testStatus = z.object({
  testId: z.string(),
  resource: z.string(),
  /** `previewed`: a write was shown and not sent. `acknowledge-preview` makes it pass. */
  status: z.enum(['running', 'passed', 'failed', 'previewed']),
  ok: z.boolean(),
  error: executionError.optional(),
  startedAt: timestamp,
});

/** What `list` and `get` show: no code and no setup. */
export const implementationSummary = z.object({
  id: z.string(),
  implementationId: z.string(),
  /** Null for a shared implementation. */
  tenantId: z.string().nullable(),
  shared: z.boolean(),
  extensionKey: z.string(),
  /** The current published version. */
  version: z.int().nullable(),
  /** The draft's revision, when drafts were asked for. */
  revision: z.int().optional(),
  disabled: z.boolean(),
  metadata,
  resources: z.array(resource),
});

export const draft = implementationSummary.extend({
  revision: z.int(),
  artifact,
  setup: setupStatus,
  tests: z.array(testStatus),
  /** Whether the artifact or setup has been saved since the current version was made from it, or nothing is published. */
  hasUnpublishedChanges: z.boolean(),
});

/** A shared implementation, as one tenant sees it while connecting. */
export const connection = implementationSummary.extend({
  revision: z.int(),
  connected: z.boolean(),
  setup: setupStatus,
});

export const validation = z.object({
  valid: z.boolean(),
  code: errorCode.optional(),
  /** A short reply for the person. `details.message` has the whole explanation. */
  message: z.string().optional(),
  stage: z.string().optional(),
  details: z.looseObject({ message: z.string() }).optional(),
  issues: z.array(issue).optional(),
});

/** A rejected artifact is not saved, and `draft` is then the one from before, if any. */
export const submission = z.object({
  validation,
  implementationId: z.string().nullable(),
  draft: draft.nullable(),
});

export type Permissions = z.infer<typeof permissions>;
export type SetupStatus = z.infer<typeof setupStatus>;
export type TestStatus = z.infer<typeof testStatus>;
export type ImplementationSummary = z.infer<typeof implementationSummary>;
export type Draft = z.infer<typeof draft>;
export type SharedConnection = z.infer<typeof connection>;
export type Validation = z.infer<typeof validation>;
export type Submission = z.infer<typeof submission>;
