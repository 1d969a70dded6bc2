import { z } from 'zod';
import { config } from '../access.ts';
import { artifact, metadata } from '../artifact.ts';
import { connection, draft, implementationSummary, setupStatus } from '../draft.ts';
import { errorCode, executionError, executionResult, logLine } from '../execution.ts';
import { grantLink } from '../oauth.ts';
import type { OperationTable } from '../operation.ts';
import { done, id, json, key, line, paging, revision, timestamp } from '../values.ts';

/** Names an implementation. An account key leaves `tenantId` out for a shared one. */
export const target = z.strictObject({
  extensionKey: key.optional(),
  tenantId: id.optional(),
  implementationId: id,
});
const atRevision = target.extend({ expectedRevision: revision });
const perhapsAtRevision = target.extend({ expectedRevision: revision.optional() });
const ofTenant = target.extend({ tenantId: id });

const secretValue = z.string().min(1).max(16_384);

/** A field that is left out keeps its value. Null clears it. */
const setupValues = {
  config: z
    .record(z.string(), z.union([z.string().max(16_384), z.number(), z.boolean(), z.null()]))
    .default({}),
  secrets: z.record(z.string(), secretValue.nullable()).default({}),
  /** Set this only after a person has seen `setup.permissions` and agreed. */
  approvePermissions: z.boolean().default(false),
};

const published = implementationSummary.extend({ version: z.int(), revision: z.int() });
const version = z.int32().min(1);

const execution = z.object({
  id: z.string(),
  executionId: z.string(),
  tenantId: z.string().nullable(),
  implementationId: z.string(),
  mode: z.enum(['run', 'test', 'connection', 'agent']),
  resource: z.string().optional(),
  version: z.int().optional(),
  revision: z.int().optional(),
  state: z.enum(['sent', 'done', 'unknown']),
  ok: z.boolean(),
  errorCode: errorCode.nullable(),
  error: executionError.optional(),
  logs: z.array(logLine),
  httpCalls: z.int(),
  startedAt: timestamp,
  durationMs: z.number(),
});

export const implementationOperations = {
  draft: {
    summary: 'Read the draft, with its setup status and tests.',
    role: 'inspect',
    input: target,
    output: draft,
  },
  setup: {
    summary: "Save the draft's config and secrets, and perhaps approve its permissions.",
    role: 'build',
    input: atRevision.extend(setupValues),
    output: draft,
  },
  'setup-link': {
    summary: "Make a ten-minute, one-save link to the setup page, for a draft or a tenant's connection.",
    role: 'build',
    input: perhapsAtRevision,
    output: z.object({ id: z.string(), url: z.string(), expiresAt: timestamp }),
  },
  'setup-page/read': {
    summary:
      'Read what a setup link asks for. `config` shows the permissions that unsaved values would give.',
    role: 'setup',
    input: z.strictObject({ config: setupValues.config }),
    output: z.object({
      metadata,
      resources: z.array(z.object({ key: z.string(), name: z.string(), readOnly: z.boolean() })),
      setup: setupStatus,
      /** To register with each OAuth client that this setup asks for. */
      redirectUris: z.array(z.string()),
      expiresAt: timestamp,
    }),
  },
  'setup-page/save': {
    summary: 'Save through a setup link, which uses it up.',
    role: 'setup',
    input: z.strictObject(setupValues),
    output: z.object({ setup: setupStatus, connectLinks: z.array(grantLink) }),
  },
  'replace-secret': {
    summary: 'Replace a published secret, in every version and in the draft where it has the same value.',
    role: 'build',
    input: target.extend({ secrets: z.record(z.string(), secretValue), version: version.optional() }),
    output: z.object({ versions: z.array(z.int()), revision: z.int() }),
  },
  test: {
    summary: 'Run one resource of the draft, for real.',
    role: 'build',
    input: atRevision.extend({
      resource: key.optional(),
      input: json.optional(),
      /** The output must equal this. */
      expected: json.optional(),
      /** Shows the first write and does not send it. The extension must have `allowWritePreview`. */
      preview: z.boolean().optional(),
    }),
    output: executionResult,
  },
  'acknowledge-preview': {
    summary: "Accept a previewed write as the resource's passing test. This is audited.",
    role: 'build',
    input: atRevision.extend({ resource: key }),
    output: draft,
  },
  'test-connection': {
    summary: "Check the credentials of a draft or a tenant's connection, with no tool code.",
    role: 'build',
    input: perhapsAtRevision,
    output: executionResult,
  },
  publish: {
    summary: 'Publish the draft, if the latest test of every resource passed at this revision.',
    role: 'build',
    input: atRevision,
    output: published,
  },
  versions: {
    summary: 'List published versions, newest first.',
    role: 'inspect',
    input: target,
    output: z.array(
      z.object({ version: z.int(), current: z.boolean(), metadata, config, publishedAt: timestamp }),
    ),
  },
  'versions/get': {
    summary: "Read one version's artifact.",
    role: 'inspect',
    input: target.extend({ version }),
    output: z.object({ version: z.int(), artifact, config, publishedAt: timestamp }),
  },
  rollback: {
    summary: 'Make an earlier version the current one. The draft stays as it is.',
    role: 'build',
    input: atRevision.extend({ version }),
    output: published,
  },
  disable: {
    summary: 'Refuse runs until enabled again.',
    role: 'build',
    input: perhapsAtRevision,
    output: done,
  },
  enable: { summary: 'Allow runs again.', role: 'build', input: perhapsAtRevision, output: done },
  delete: {
    summary: 'Delete an implementation with its versions and secrets.',
    role: 'build',
    input: perhapsAtRevision,
    output: done,
  },
  list: {
    summary: 'List what a tenant can run. With `drafts`, list the drafts of what it owns.',
    role: 'view',
    input: z.strictObject({
      extensionKey: key.optional(),
      tenantId: id.optional(),
      drafts: z.boolean().optional(),
    }),
    output: z.array(implementationSummary),
  },
  get: {
    summary: 'Read the current published version.',
    role: 'view',
    input: target,
    output: implementationSummary,
  },
  run: {
    summary: 'Run a resource of the current published version.',
    role: 'execute',
    input: ofTenant.extend({
      resource: key.optional(),
      input: json.optional(),
      /** Refuses the run unless this is the current version. */
      version: version.optional(),
      /** A repeat with the same key gets the first result, and sends nothing. */
      idempotencyKey: line(255).optional(),
      /** The end user whose own OAuth grants apply. */
      userId: id.optional(),
    }),
    output: executionResult,
  },
  executions: {
    summary: "List an implementation's tests and runs, newest first. `cursor` is the last id seen.",
    role: 'inspect',
    input: target.extend(paging),
    output: z.array(execution),
  },
  'connections/list': {
    summary: "List the account's shared implementations, with this tenant's connection to each.",
    role: 'inspect',
    input: z.strictObject({ extensionKey: key.optional(), tenantId: id }),
    output: z.array(connection),
  },
  'connections/setup': {
    summary: "Save a tenant's config, secrets and approval for a shared implementation.",
    role: 'build',
    input: ofTenant.extend({ ...setupValues, expectedRevision: revision.optional() }),
    output: connection,
  },
  'connections/delete': {
    summary: "Remove a tenant's connection, with its secrets.",
    role: 'build',
    input: ofTenant,
    output: done,
  },
  'builder-token': {
    summary: 'Mint a short-lived token with which a browser can build tools for one tenant and extension.',
    role: 'account',
    input: z.strictObject({
      extensionKey: key,
      tenantId: id,
      lifetimeSeconds: z.int().min(1).max(86_400).default(3600),
    }),
    output: z.object({ id: z.string(), token: z.string(), expiresAt: timestamp }),
  },
} as const satisfies OperationTable;
