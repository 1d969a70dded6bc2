import { z } from 'zod';
import { jsonSchema } from './json-schema.ts';
import { key } from './values.ts';

/** A missing flag is false. An artifact may use only what its extension grants. */
export const capabilities = z
  .strictObject({
    multipleTools: z.boolean(),
    externalHttp: z.boolean(),
    secrets: z.boolean(),
    dynamicConfig: z.boolean(),
  })
  .partial();

export const constraints = z.strictObject({
  maxResources: z.int().min(1).max(500),
  cpuMs: z.int().min(1).max(5000),
  timeoutMs: z.int().min(1).max(120_000),
  maxHttpCalls: z.int().min(0).max(100),
  memoryMb: z.int().min(8).max(256),
});

export type Constraints = z.infer<typeof constraints>;

export const defaultConstraints: Constraints = {
  maxResources: 10,
  cpuMs: 50,
  timeoutMs: 5000,
  maxHttpCalls: 10,
  memoryMb: 64,
};

export const extensionDefinition = z.strictObject({
  key,
  /** `ai-tools` takes tools. A rule or an action is one resource that the host calls itself. */
  usage: z.enum(['ai-tools', 'rule', 'action']).default('ai-tools'),
  description: z.string().max(2000).optional(),
  capabilities: capabilities.default({}),
  /** Fixed schemas, which every resource must then have exactly. */
  inputSchema: jsonSchema.optional(),
  outputSchema: jsonSchema.optional(),
  /** Lets a write pass its test by showing the exact request, unsent, to someone who acknowledges it. */
  allowWritePreview: z.boolean().optional(),
  constraints: constraints.partial().default({}),
});

export const contract = extensionDefinition.extend({ constraints });

export type Capabilities = z.infer<typeof capabilities>;
export type Contract = z.infer<typeof contract>;

/** What can never change about a contract, in a form that ignores flags that are merely spelled out as false. */
export function fixedPart(definition: z.infer<typeof extensionDefinition>): object {
  const { usage, inputSchema, outputSchema, allowWritePreview = false } = definition;
  const granted = Object.entries(definition.capabilities).filter(([, isOn]) => isOn);
  return { usage, inputSchema, outputSchema, allowWritePreview, capabilities: Object.fromEntries(granted) };
}
