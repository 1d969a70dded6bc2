import { z } from 'zod';
import type { OperationTable } from '../operation.ts';
import type { ResponseStatus } from '../responses.ts';
import { id, json, key, line, page, paging, timestamp } from '../values.ts';
import { callDetail, callPayload, callSummary } from './reports.ts';

/** It has no title, since that is a part of the transcript. */
const conversationSummary = z.object({
  id: z.string(),
  tenantId: z.string(),
  agentId: z.string(),
  hasUser: z.boolean(),
  email: z.string().nullable(),
  turns: z.int(),
  failedTurns: z.int(),
  helpful: z.int(),
  unhelpful: z.int(),
  tokens: z.int(),
  updatedAt: timestamp,
});

const step = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), text: z.string(), images: z.int() }),
  /** One call of the model. */
  z.object({ type: z.literal('model'), text: z.string(), reasoning: z.string(), tools: z.array(z.string()) }),
  /** `call` is null where Tenon itself answered. `shown` is what the model was told. */
  z.object({
    type: z.literal('tool'),
    title: z.string(),
    call: callDetail.extend(callPayload.shape).nullable(),
    shown: z.string().nullable(),
  }),
  z.object({ type: z.literal('approval-request'), title: z.string(), input: json, isRepeat: z.boolean() }),
  /** `viaKey` is null when the answer came with the user's own token. */
  z.object({
    type: z.literal('approval'),
    approved: z.boolean(),
    reason: z.string().nullable(),
    viaKey: z.string().nullable(),
  }),
]);

const turn = z.object({
  id: z.string(),
  position: z.int(),
  status: z.string() as z.ZodType<ResponseStatus>,
  revision: z.int(),
  stored: z.boolean(),
  steps: z.array(step),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
  feedback: z.object({ rating: z.enum(['up', 'down']), comment: z.string().nullable() }).nullable(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  createdAt: timestamp,
  durationMs: z.number().nullable(),
  /** In Temporal's UI, if `TENON_TEMPORAL_UI_URL` is known. */
  workflowUrl: z.string().nullable(),
});

/** A user's id or email address, or the id of a conversation, response or call. */
const search = line(320);

export type ConversationSummary = z.infer<typeof conversationSummary>;
export type Step = z.infer<typeof step>;
export type Turn = z.infer<typeof turn>;

export const supportOperations = {
  'support/conversations': {
    summary: "List every tenant's conversations, the last active first.",
    role: 'support',
    input: z.strictObject({
      tenantId: id.optional(),
      agentId: key.optional(),
      search: search.optional(),
      having: z.enum(['failure', 'up', 'down']).optional(),
      ...paging,
    }),
    output: page(conversationSummary),
  },
  'support/search': {
    summary:
      "Find the latest conversations and calls by a user's id or email address, or by any of their own ids.",
    role: 'support',
    input: z.strictObject({ search }),
    output: z.object({
      conversations: z.array(conversationSummary),
      calls: z.array(callSummary),
      /** Set when the search named one turn. */
      responseId: z.string().nullable(),
    }),
  },
  'support/timeline': {
    summary:
      'Read up to 25 turns of a conversation, step by step: those around `responseId`, or the latest. This is audited.',
    role: 'support',
    input: z.strictObject({ id, responseId: id.optional() }),
    output: z.object({
      title: z.string().nullable(),
      conversation: conversationSummary,
      turns: z.array(turn),
      /** The responses next to these, if there are more. */
      earlier: z.string().nullable(),
      later: z.string().nullable(),
    }),
  },
} as const satisfies OperationTable;
