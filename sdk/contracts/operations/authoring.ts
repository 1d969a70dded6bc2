import { z } from 'zod';
import { submission, validation } from '../draft.ts';
import { contract } from '../extension.ts';
import { limits } from '../limits.ts';
import type { OperationTable } from '../operation.ts';
import { id, json, key, revision } from '../values.ts';

/** Who a new implementation belongs to: a tenant, or with `shared` the account. */
export const owner = { tenantId: id.optional(), shared: z.boolean().optional() };

const documentation = z.array(z.string().min(1)).max(20);
const sessionTarget = z.strictObject({ extensionKey: key.optional(), ...owner, sessionId: id });

export const message = z.object({ role: z.enum(['user', 'assistant']), content: z.string() });

export const sessionState = submission.extend({
  id: z.string(),
  tenantId: z.string().nullable(),
  extensionKey: z.string(),
  mode: z.enum(['hosted', 'external']),
  /** Counts the session's changes. */
  revision: z.int(),
  messages: z.array(message),
  documentation: z.array(z.string()),
  validation: validation.nullable(),
});

export type SessionState = z.infer<typeof sessionState>;

export const authoringOperations = {
  'authoring/context': {
    summary: 'Read what a model needs in order to write an artifact for an extension.',
    role: 'build',
    input: z.strictObject({ extensionKey: key, tenantId: id.optional() }),
    output: z.object({ contract, implementationSchema: json, planSchema: json }),
  },
  'authoring/create': {
    summary: 'Start an authoring session, perhaps on an existing implementation.',
    role: 'build',
    maxBytes: limits.descriptionBytes,
    input: z.strictObject({
      extensionKey: key,
      ...owner,
      mode: z.enum(['hosted', 'external']).default('hosted'),
      documentation: documentation.default([]),
      implementationId: id.optional(),
    }),
    output: sessionState,
  },
  'authoring/resume': {
    summary: 'Read a session.',
    role: 'build',
    input: sessionTarget,
    output: sessionState,
  },
  'authoring/prompt': {
    summary: "Add the user's next message to a session.",
    role: 'build',
    maxBytes: limits.descriptionBytes,
    input: sessionTarget.extend({
      message: z.string().trim().min(1).max(100_000),
      documentation: documentation.optional(),
      /** The session's revision, to refuse a message written against an older state. */
      expectedRevision: revision.optional(),
    }),
    output: sessionState,
  },
  'authoring/submit': {
    summary:
      'Validate an artifact and save it as a draft: a new one, or that of a session or implementation.',
    role: 'build',
    maxBytes: limits.artifactBytes + 16 * 1024,
    input: z.strictObject({
      extensionKey: key.optional(),
      ...owner,
      artifact: json,
      sessionId: id.optional(),
      implementationId: id.optional(),
      /** The draft's revision, to refuse an edit of an older one. */
      expectedRevision: revision.optional(),
    }),
    output: sessionState.partial().extend(submission.shape),
  },
} as const satisfies OperationTable;
