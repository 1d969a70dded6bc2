import { z } from 'zod';
import { access, connectionTest } from '../../sdk/contracts/access.ts';
import { metadata, resource } from '../../sdk/contracts/artifact.ts';
import { authOptions } from '../../sdk/contracts/operations/openapi.ts';
import { authentication, evidence, plannedOperation } from '../../sdk/contracts/plan.ts';
import { key, pointer } from '../../sdk/contracts/values.ts';

// What each model answers with. The prompts are built from these same schemas.

const reply = z.string().min(1).max(2000);
const { name, inputSchema, outputSchema, readOnly, testing } = resource.shape;

const proposedOperation = plannedOperation.extend({
  name,
  inputSchema: inputSchema.optional(),
  outputSchema: outputSchema.optional(),
  readOnly,
  testing,
  dropAssertions: z.array(z.strictObject({ path: pointer, reason: z.string() })).optional(),
});

const readyPlan = access.extend({
  status: z.literal('ready'),
  reply,
  name: metadata.shape.name,
  summary: z.string().max(4000),
  authentication,
  openapi: z
    .strictObject({
      documentation: z.int().min(0),
      baseUrl: z.string().optional(),
      auth: authOptions.optional(),
    })
    .optional(),
  connectionTest: connectionTest.optional(),
  keep: z.array(key).default([]),
  operations: z.array(proposedOperation),
});

export const planAnswer = z.discriminatedUnion('status', [
  readyPlan,
  z.object({ status: z.literal('clarification'), reply, questions: z.array(z.string()).min(1) }),
  z.object({
    status: z.literal('unsupported'),
    reply,
    reason: z.string(),
    evidence: z.array(evidence).default([]),
  }),
]);

export const selectionAnswer = z.object({ sections: z.array(z.string()) });

export const reviewAnswer = z.object({
  faults: z.array(
    z.object({ in: z.enum(['plan', 'code']), tool: z.string().optional(), message: z.string() }),
  ),
  reply: z.string().max(2000).optional(),
});

export type Proposal = z.infer<typeof readyPlan>;
export type ProposedOperation = z.infer<typeof proposedOperation>;
