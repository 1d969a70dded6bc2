import { z } from 'zod';
import { json } from './values.ts';

export const applicationLimits = {
  requestBytes: 1024 * 1024,
  replyBytes: 4 * 1024 * 1024,
  emittedResults: 100,
} as const;

export const protocol = z.enum(['http-tool/v1', 'http-tool/v2']);

/** A name that the wire protocol allows for a session or an environment. */
export const wireName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.:-]{0,127}$/, 'Use up to 128 letters, digits, "_", "-", "." or ":"');

/** Any JSON Schema, such as zod writes. It is stored and sent back unchanged. */
const anySchema = z.record(z.string(), json);

const wireTool = z.strictObject({
  name: wireName,
  description: z.string().max(8000),
  inputSchema: anySchema,
  outputSchema: anySchema.optional(),
});

export const toolDeclaration = wireTool.extend({ options: json.optional() });

export const callbackMethod = z.enum(['result', 'returned', 'finish']);

/** The body of the one POST that an application gets. */
export const invocation = z.strictObject({
  contract: protocol,
  sessionId: wireName,
  environment: wireName,
  sequence: z.int().min(1),
  tool: wireTool,
  input: json,
  deadlineAtMs: z.number(),
  options: json.optional(),
  callback: z.strictObject({ url: z.url(), token: z.string(), methods: z.array(z.string()) }).optional(),
});

export const applicationReply = z.discriminatedUnion('type', [
  z.object({ type: z.literal('success'), value: json }),
  z.object({ type: z.literal('completed') }),
  z.object({ type: z.literal('failure'), code: z.string(), message: z.string() }),
]);

export const reportedOutcome = z.discriminatedUnion('status', [
  z.object({ status: z.literal('ok'), value: json.optional(), content: json.optional() }),
  z.object({ status: z.literal('error'), error: z.object({ code: z.string(), message: z.string() }) }),
  z.object({ status: z.enum(['timeout', 'cancelled', 'unknown']) }),
]);

/** What an application posts to its callback URL. */
export const callbackRequest = z.object({ method: z.string(), input: reportedOutcome.nullish() });

export type Protocol = z.infer<typeof protocol>;
export type ToolDeclaration = z.infer<typeof toolDeclaration>;
export type Invocation = z.infer<typeof invocation>;
export type ApplicationReply = z.infer<typeof applicationReply>;
export type ReportedOutcome = z.infer<typeof reportedOutcome>;
export type CallbackRequest = z.infer<typeof callbackRequest>;
