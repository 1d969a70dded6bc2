import { z } from 'zod';
import type { OperationTable } from '../operation.ts';
import { id, key, line } from '../values.ts';

/** `openai` is the Responses API, and `openai-chat` is Chat Completions. */
export const provider = z.enum(['openai', 'openai-chat', 'anthropic']);

export const stageModels = z.object({ planner: z.string(), coder: z.string(), reviewer: z.string() });

const modelName = z.string().trim().pipe(line(200));

const status = z.object({
  configured: z.boolean(),
  source: z.enum(['platform', 'account']).nullable(),
  provider: provider.nullable(),
  model: z.string().nullable(),
  models: stageModels.nullable(),
  /** What to set, when nothing is configured. */
  message: z.string().optional(),
});

export const modelOperations = {
  'configure-provider': {
    summary: "Use the account's own model provider in place of the platform's.",
    role: 'account',
    input: z.strictObject({
      provider,
      /** The model that writes code and answers as an agent. */
      name: modelName,
      /** By default `name`. */
      planner: modelName.optional(),
      /** By default `planner`. */
      reviewer: modelName.optional(),
      apiKey: z
        .string()
        .trim()
        .regex(/^[!-~]{1,4000}$/, 'A key is printable ASCII with no spaces')
        .optional(),
      /** A compatible server, in place of the provider's own. */
      baseUrl: z
        .url({ protocol: /^https?$/ })
        .max(2000)
        .optional(),
    }),
    output: status,
  },
  'remove-provider': {
    summary: "Erase the account's own provider and its key.",
    role: 'account',
    input: z.strictObject({}),
    output: status,
  },
  'authoring/provider-status': {
    summary: 'Read which models are configured. It calls none of them, and shows no key.',
    role: 'inspect',
    input: z.strictObject({ extensionKey: key.optional(), tenantId: id.optional() }),
    output: status,
  },
} as const satisfies OperationTable;
