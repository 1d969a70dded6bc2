import { z } from 'zod';
import { access, config, connectionTest } from './access.ts';
import { json, key } from './values.ts';

/** A quote from a document or a user's message, found by its zero-based index. */
export const evidence = z.strictObject({
  source: z.enum(['documentation', 'message']),
  index: z.int().min(0),
  quote: z.string().min(1).max(2000),
});

export const authentication = z.strictObject({
  type: z.string(),
  description: z.string().optional(),
  evidence: z.array(evidence).default([]),
});

/** One call of a tool as the documentation describes it, which generated code must reproduce with no network. */
const example = z.strictObject({
  input: json,
  config: config.optional(),
  responses: z.array(
    z.strictObject({
      method: z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']),
      url: z.string(),
      /** Fields that the request must have. */
      requestBody: json.optional(),
      status: z.int().min(200).max(599).optional(),
      headers: z.record(z.string(), z.string()).optional(),
      body: json.optional(),
    }),
  ),
  output: json.optional(),
});

export const plannedOperation = z.strictObject({
  key,
  description: z.string(),
  evidence: z.array(evidence).optional(),
  /** The id of the OpenAPI operation that this tool is, unchanged. */
  operation: z.string().optional(),
  /** What the tool's code does, and the OpenAPI operations that it calls. */
  steps: z.string().optional(),
  uses: z.array(z.string()).optional(),
  example: example.optional(),
});

/** What an artifact is meant to do, and why. An artifact must agree with each part that its plan states. */
export const implementationPlan = access.extend({
  summary: z.string().optional(),
  authentication: authentication.optional(),
  operations: z.array(plannedOperation).optional(),
  connectionTest: connectionTest.nullable().optional(),
});

export type Evidence = z.infer<typeof evidence>;
export type Example = z.infer<typeof example>;
export type PlannedOperation = z.infer<typeof plannedOperation>;
export type ImplementationPlan = z.infer<typeof implementationPlan>;
