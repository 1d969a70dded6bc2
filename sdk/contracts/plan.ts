import { z } from 'zod';
import { access, connectionTest } from './access.ts';
import { key } from './values.ts';

/** A quote from a document or a user's message, found by its zero-based index. */
export const evidence = z.strictObject({
  source: z.enum(['documentation', 'message']),
  index: z.int().min(0),
  quote: z.string().min(1).max(2000),
});

/** What an artifact is meant to do, and why. An artifact must agree with each part that its plan states. */
export const implementationPlan = access.extend({
  summary: z.string().optional(),
  authentication: z
    .strictObject({ type: z.string(), description: z.string().optional(), evidence: z.array(evidence) })
    .optional(),
  operations: z
    .array(z.strictObject({ key, description: z.string(), evidence: z.array(evidence).optional() }))
    .optional(),
  connectionTest: connectionTest.nullable().optional(),
});

export type Evidence = z.infer<typeof evidence>;
export type ImplementationPlan = z.infer<typeof implementationPlan>;
