import { z } from 'zod';
import { turnLimits } from './limits.ts';
import { id, line } from './values.ts';

const inputText = z.object({ type: z.literal(['input_text', 'output_text']), text: z.string() });
const refusal = z.object({ type: z.literal('refusal'), refusal: z.string() });

const inputImage = z
  .object({
    type: z.literal('input_image'),
    image_url: z.string().nullish(),
    data: z.string().optional(),
    media_type: line(100).optional(),
    filename: line(255).optional(),
    detail: z.enum(['low', 'high', 'auto']).nullish().catch(undefined),
  })
  .refine((image) => !image.image_url !== !image.data, 'Give an image either "image_url" or "data"');

/** Text alone is short for one text part. */
function partsOf<Part extends z.ZodType>(part: Part): z.ZodType<z.output<Part>[]> {
  return z.preprocess(
    (text) => (typeof text === 'string' ? [{ type: 'input_text', text }] : text),
    z.array(part),
  );
}

const message = z.object({
  type: z.literal('message'),
  role: z.enum(['user', 'assistant', 'system', 'developer']),
  content: partsOf(z.discriminatedUnion('type', [inputText, inputImage, refusal])),
  phase: z.enum(['commentary', 'final_answer']).nullish(),
});

const call = { name: line(200), arguments: z.string() };

const item = z.discriminatedUnion('type', [
  message,
  z.object({ type: z.literal('function_call'), call_id: id, ...call }),
  z.object({ type: z.literal('function_call_output'), call_id: id, output: partsOf(inputText) }),
  z.object({
    type: z.literal('mcp_call'),
    id,
    ...call,
    output: z.string().nullish(),
    error: z.unknown().optional(),
    approval_request_id: id.nullish(),
  }),
  z.object({ type: z.literal('mcp_approval_request'), id, ...call }),
  z.object({
    type: z.literal('mcp_approval_response'),
    approval_request_id: id,
    approve: z.boolean(),
    reason: z.string().max(2000).nullish(),
  }),
  z.object({ type: z.literal('reasoning'), id: id.nullish(), encrypted_content: z.string().nullish() }),
  z.object({ type: z.literal('compaction'), encrypted_content: z.string() }),
  z.object({ type: z.literal('item_reference'), id }),
]);

/** Writes out the short forms: text, a list of parts, and items that leave out their type. */
function toItems(input: unknown): unknown {
  const isPart = (entry: { type?: unknown } | null): boolean => String(entry?.type).startsWith('input_');
  if (typeof input === 'string' || (Array.isArray(input) && isPart(input[0]))) {
    return [{ type: 'message', role: 'user', content: input }];
  }
  if (!Array.isArray(input)) return input;
  return input.map((entry) =>
    entry && !entry.type ? { ...entry, type: entry.id && !entry.role ? 'item_reference' : 'message' } : entry,
  );
}

export const responseInput = z.preprocess(
  toItems,
  z.array(item, 'Send text, a list of parts or a list of items').max(turnLimits.inputItems),
);

export type InputItem = z.output<typeof item>;
export type InputMessage = z.output<typeof message>;
export type InputImage = z.output<typeof inputImage>;
