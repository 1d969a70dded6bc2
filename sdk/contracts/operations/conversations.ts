import { z } from 'zod';
import { endUser } from '../agent.ts';
import type { OperationTable } from '../operation.ts';
import type { AgentResponse, TurnInput } from '../responses.ts';
import { done, id, line, page, paging, timestamp } from '../values.ts';

const conversation = z.object({
  /** Also the `sessionId` that an application's handler is given. */
  id: z.string(),
  agentId: z.string(),
  tenantId: z.string(),
  email: z.string().nullable(),
  /** The start of the first message, unless one was given. */
  title: z.string().nullable(),
  createdAt: timestamp,
  updatedAt: timestamp,
});

const rating = z.enum(['up', 'down']);

const turn = z.object({
  input: z.array(z.unknown() as z.ZodType<TurnInput>),
  response: z.unknown().describe('A response, as /v1/responses answers it') as z.ZodType<AgentResponse>,
  feedback: rating.nullable(),
  feedbackComment: z.string().nullable(),
});

export const conversationOperations = {
  'conversations/create': {
    summary: 'Create an empty conversation, to know its id before its first turn.',
    role: 'converse',
    input: z.strictObject({
      agentId: id,
      tenantId: id.optional(),
      endUser: endUser.optional(),
      title: line(200).optional(),
    }),
    output: conversation,
  },
  'conversations/list': {
    summary: 'List conversations, the most recently used first. A user token sees only its own.',
    role: 'converse',
    input: z.strictObject({
      agentId: id.optional(),
      tenantId: id.optional(),
      /** Needs a tenant. */
      userId: id.optional(),
      /** Only conversations in which some turn has this rating. */
      feedback: rating.optional(),
      ...paging,
    }),
    output: page(conversation),
  },
  'conversations/get': {
    summary: 'Read a conversation with its latest turns, oldest first. `nextCursor` leads to earlier ones.',
    role: 'converse',
    input: z.strictObject({ conversationId: id, ...paging }),
    output: conversation.extend({ turns: z.array(turn), nextCursor: z.string().nullable() }),
  },
  'conversations/delete': {
    summary: 'Delete a conversation and its responses. A turn in progress is cancelled.',
    role: 'converse',
    input: z.strictObject({ conversationId: id }),
    output: done,
  },
  'conversations/feedback': {
    summary: 'Rate a response. Null takes the rating back.',
    role: 'converse',
    input: z.strictObject({
      responseId: id,
      feedback: rating.nullable(),
      comment: z.string().max(2000).optional(),
    }),
    output: done,
  },
} as const satisfies OperationTable;

export type Conversation = z.infer<typeof conversation>;
export type ConversationTurn = z.infer<typeof turn>;
