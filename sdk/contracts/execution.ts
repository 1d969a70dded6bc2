import { z } from 'zod';
import type { ErrorCode } from './error-codes.ts';
import { issue, json, timestamp } from './values.ts';

export const errorCode = z.string() as z.ZodType<ErrorCode>;

/** `api`: the remote service. `implementation`: the tool's code. `platform`: a restriction, the network or a limit. */
const source = z.enum(['api', 'implementation', 'platform']);

export const httpFailure = z.object({
  source,
  code: errorCode,
  message: z.string(),
  request: z.object({ method: z.string(), url: z.string() }).optional(),
  response: z
    .object({
      status: z.int(),
      statusText: z.string(),
      body: json.optional(),
      bodyOmitted: z.enum(['too_large', 'unreadable']).optional(),
    })
    .optional(),
});

const exception = z.object({ name: z.string(), message: z.string(), stack: z.string().optional() });

export const errorDetails = z.object({
  name: z.string().optional(),
  stack: z.string().optional(),
  causes: z.array(exception).optional(),
  http: z.array(httpFailure).optional(),
  /** How many writes the API had accepted before the run failed. Running it again would repeat them. */
  acceptedWrites: z.int().optional(),
  /** With `CONNECTION_REQUIRED`: the OAuth flow to connect, and whether an earlier grant has died. */
  connection: z
    .object({ key: z.string(), per: z.enum(['tenant', 'user']), reconnect: z.boolean() })
    .optional(),
});

export const executionError = z.object({
  code: errorCode,
  message: z.string(),
  source,
  issues: z.array(issue).optional(),
  details: errorDetails.optional(),
});

export const logLine = z.object({ level: z.enum(['debug', 'info', 'warn', 'error']), message: z.string() });

/** A write as it would have been sent, with its credentials masked. */
export const requestPreview = z.object({
  method: z.string(),
  url: z.string(),
  headers: z.record(z.string(), z.string()),
  body: z.string().optional(),
});

const executionMetadata = {
  executionId: z.string(),
  implementationId: z.string(),
  mode: z.enum(['run', 'test', 'connection', 'agent']),
  resource: z.string().optional(),
  /** The published version that ran, or the draft revision that was tested. */
  version: z.int().optional(),
  revision: z.int().optional(),
  startedAt: timestamp,
  durationMs: z.number(),
  httpCalls: z.int(),
  logs: z.array(logLine),
  preview: requestPreview.optional(),
};

export const executionResult = z.discriminatedUnion('ok', [
  z.object({ ok: z.literal(true), output: json, ...executionMetadata }),
  z.object({ ok: z.literal(false), error: executionError, ...executionMetadata }),
]);

export type HttpFailure = z.infer<typeof httpFailure>;
export type ErrorDetails = z.infer<typeof errorDetails>;
export type ExecutionError = z.infer<typeof executionError>;
export type LogLine = z.infer<typeof logLine>;
export type RequestPreview = z.infer<typeof requestPreview>;
export type ExecutionResult = z.infer<typeof executionResult>;
