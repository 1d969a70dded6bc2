import { z } from 'zod';
import { access } from './access.ts';
import { capabilities } from './extension.ts';
import { jsonSchema } from './json-schema.ts';
import { implementationPlan } from './plan.ts';
import { json, key, pointer } from './values.ts';

export const ARTIFACT_FORMAT = 'tenon/v1';

/** A check on a test's output: the value at `path` exists, and fits `schema` if there is one. */
export const assertion = z.strictObject({
  path: pointer,
  schema: jsonSchema.optional(),
  /** The output value must equal the input value at this pointer. */
  equalsInput: pointer.optional(),
  description: z.string().max(500).optional(),
});

export const testingGuidance = z.strictObject({
  exampleInput: json.optional(),
  userInputs: z
    .array(z.strictObject({ path: pointer, instructions: z.string().min(1).max(1000) }))
    .optional(),
  effects: z.string().max(2000).optional(),
  assertions: z.array(assertion).max(50).optional(),
});

export const resource = z.strictObject({
  key,
  type: z.enum(['tool', 'rule', 'action']),
  name: z.string().min(1).max(200),
  description: z.string().max(8000),
  inputSchema: jsonSchema,
  outputSchema: jsonSchema,
  /** Holds the resource to GET and HEAD requests, so that an agent may call it without approval. */
  readOnly: z.boolean().optional(),
  testing: testingGuidance.optional(),
});

export const metadata = z.strictObject({
  name: z.string().min(1).max(200),
  description: z.string().max(4000).optional(),
});

export const artifact = z.strictObject({
  format: z.literal(ARTIFACT_FORMAT, `The only format that Tenon reads is "${ARTIFACT_FORMAT}"`),
  extensionKey: key,
  metadata,
  capabilities: capabilities.optional(),
  ...access.shape,
  resources: z.array(resource).min(1),
  /** One JavaScript module, whose default export is `(input, ctx) => output`. */
  code: z.string().min(1),
  implementationPlan: implementationPlan.optional(),
});

export type Assertion = z.infer<typeof assertion>;
export type Resource = z.infer<typeof resource>;
export type Artifact = z.infer<typeof artifact>;
