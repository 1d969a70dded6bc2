import { z } from 'zod';
import { submission, validation } from '../draft.ts';
import { contract } from '../extension.ts';
import { documentationSource, generationTurn } from '../generation.ts';
import { limits } from '../limits.ts';
import type { OperationTable } from '../operation.ts';
import { implementationPlan } from '../plan.ts';
import { id, json, key, line, revision } from '../values.ts';
import { stageModels } from './models.ts';

/** Who a new implementation belongs to: a tenant, or with `shared` the account. */
export const owner = { tenantId: id.optional(), shared: z.boolean().optional() };

/** Each entry is text, a link, an OpenAPI file, a curl command, or a PDF as a base64 `data:` URL. */
const documentation = z.array(z.string().min(1)).max(20);
const sessionTarget = z.strictObject({ extensionKey: key.optional(), ...owner, sessionId: id });

const userMessage = z.string().trim().min(1).max(100_000);

const turnRequest = sessionTarget.extend({
  /** The session's revision, to refuse a message written against an older state. */
  expectedRevision: revision.optional(),
  /** Answers at once, with the running turn. Follow it with `authoring/progress`. */
  background: z.boolean().optional(),
});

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
  sources: z.array(documentationSource),
  validation: validation.nullable(),
  /** The latest proposal, which may not have passed review. The draft's artifact has its own. */
  plan: implementationPlan.nullable(),
  /** The models that a hosted session keeps to. */
  models: stageModels.nullable(),
  /** The latest hosted turn. */
  turn: generationTurn.nullable(),
});

export type SessionState = z.infer<typeof sessionState>;

export const authoringOperations = {
  'authoring/context': {
    summary: 'Read what a model needs in order to write an artifact for an extension.',
    role: 'build',
    input: z.strictObject({ extensionKey: key, tenantId: id.optional() }),
    output: z.object({
      contract,
      instructions: z.string(),
      implementationSchema: json,
      planningInstructions: z.string(),
      planSchema: json,
    }),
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
      /** Another coding model of the account's own provider. */
      model: line(200).optional(),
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
    summary: "Add the user's next message to a session. A hosted session then generates a draft.",
    role: 'build',
    maxBytes: limits.descriptionBytes,
    input: turnRequest.extend({ message: userMessage, documentation: documentation.optional() }),
    output: sessionState,
  },
  'authoring/fix': {
    summary: "Have a hosted session repair its draft from the failed tests, or from one resource's.",
    role: 'build',
    input: turnRequest.extend({ resource: key.optional(), message: userMessage.optional() }),
    output: sessionState,
  },
  'authoring/progress': {
    summary: "Read a session's latest turn, or a named one.",
    role: 'build',
    input: sessionTarget.extend({
      turnId: id.optional(),
      /** Waits, for up to 25 seconds, until the turn has ended or has more stages than this. */
      after: z.int().min(0).optional(),
    }),
    output: generationTurn,
  },
  'authoring/cancel': {
    summary: "Stop a session's running turn.",
    role: 'build',
    input: sessionTarget,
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
