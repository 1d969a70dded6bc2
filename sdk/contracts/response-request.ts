import { z } from 'zod';
import { endUser, toolFilter } from './agent.ts';
import { turnLimits } from './limits.ts';
import { responseInput } from './response-input.ts';
import { hostSearchContext, pageContextRequest } from './turn-context-schemas.ts';
import { id, line } from './values.ts';

const schema = z.record(z.string(), z.unknown());
const functionType = z.literal(
  'function',
  "Declare only functions here. The agent's own tools need no declaring",
);

const functionTool = z.object({
  type: functionType,
  name: line(200),
  description: z.string().nullable().default(null),
  parameters: schema.nullable().default(null),
  strict: z.boolean().nullable().default(null),
});

const mode = z.enum(['none', 'auto', 'required']);
const namedFunction = z.object({ type: functionType, name: line(200) });
const toolChoice = z.union([
  mode,
  namedFunction,
  z.object({ type: z.literal('allowed_tools'), tools: z.array(namedFunction), mode: mode.default('auto') }),
]);

const format = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text') }),
  z.object({ type: z.literal('json_object') }),
  z.object({
    type: z.literal('json_schema'),
    name: line(64).default('output'),
    schema,
    description: z.string().nullable().default(null),
    strict: z.boolean().nullish(),
  }),
]);

/** The fields that a user token may send. */
export const userFields = {
  /** The agent's id. */
  model: id,
  input: responseInput.default([]),
  conversation_id: id.nullish(),
  /** The protocol's own name for `conversation_id`. */
  conversation: z.union([id, z.object({ id }).transform((conversation) => conversation.id)]).nullish(),
  previous_response_id: id.nullish(),
  tenant_id: id.nullish(),
  end_user: endUser.nullish(),
  page_context: pageContextRequest.nullish(),
  host_search_context: hostSearchContext.nullish(),
  stream: z.boolean().nullish(),
  background: z.boolean().nullish(),
};

/** Fields of the protocol that clients send unasked, and that change nothing here. */
const withoutEffect = {
  service_tier: z.string().nullish(),
  stream_options: z.object({}).nullish(),
  truncation: z.string().nullish(),
  top_logprobs: z.int().nullish(),
  prompt_cache_retention: z.string().nullish(),
  prompt_cache_options: z.object({}).nullish(),
  context_management: z.array(z.object({})).nullish(),
  user: z.string().nullish(),
};

/** The body of `POST /v1/responses`. */
export const responseRequest = z.strictObject({
  ...userFields,
  ...withoutEffect,
  /** Added to the agent's own, for this turn. */
  instructions: z.string().nullish(),
  tools: z
    .array(functionTool)
    .max(turnLimits.functions)
    .refine((tools) => new Set(tools.map(({ name }) => name)).size === tools.length, 'Names must differ')
    .nullish(),
  tool_choice: toolChoice.nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  max_tool_calls: z.int().min(1).nullish(),
  actions: toolFilter.shape.actions,
  tenant_tools: toolFilter.shape.tenantTools,
  text: z.object({ format: format.nullish() }).nullish(),
  reasoning: z
    .object({
      effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).nullish(),
      summary: z.enum(['auto', 'concise', 'detailed']).nullish(),
    })
    .nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  presence_penalty: z.number().min(-2).max(2).nullish(),
  frequency_penalty: z.number().min(-2).max(2).nullish(),
  store: z.boolean().nullish(),
  include: z.array(z.string()).nullish(),
  metadata: z
    .record(z.string().max(64), z.string().max(512))
    .refine((metadata) => Object.keys(metadata).length <= 16, 'Send at most 16 keys')
    .nullish(),
  safety_identifier: line(200).nullish(),
  prompt_cache_key: line(200).nullish(),
});

/** The body of `POST /v1/responses/compact`. */
export const compactRequest = responseRequest.pick({
  model: true,
  input: true,
  previous_response_id: true,
  instructions: true,
  prompt_cache_key: true,
  prompt_cache_options: true,
  prompt_cache_retention: true,
  reasoning: true,
  safety_identifier: true,
  service_tier: true,
  tools: true,
  tenant_id: true,
  end_user: true,
});

export type ResponseRequest = z.output<typeof responseRequest>;
