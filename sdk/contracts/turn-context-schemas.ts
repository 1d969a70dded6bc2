import { z } from 'zod';
import {
  hostSearchLimits,
  isControls,
  pageContextLimits,
  type Card,
  type ConnectLink,
  type Controls,
  type HostSearchCommand,
  type HostSearchContext,
  type LookupOutcome,
  type PageContextRequest,
} from './turn-context.ts';
import { id, line } from './values.ts';

const text = z.string().max(pageContextLimits.stringLength);
const scalar = z.union([text, z.number(), z.boolean()]);

export const pageContextRequest: z.ZodType<PageContextRequest, PageContextRequest> = z
  .strictObject({
    locale: text,
    route: text,
    page_type: text,
    active_filters: z
      .record(text, z.union([scalar, z.array(scalar).max(pageContextLimits.valuesPerFilter)]))
      .refine(
        (filters) => Object.keys(filters).length <= pageContextLimits.filters,
        `Send at most ${pageContextLimits.filters} filters`,
      ),
    selected_resource_id: text,
    visible_result_ids: z.array(text).max(pageContextLimits.visibleResults),
  })
  .partial()
  .refine(
    (context) => JSON.stringify(context).length <= pageContextLimits.characters,
    `Page context may have at most ${pageContextLimits.characters} characters`,
  );

const controls = z
  .record(z.string(), z.unknown())
  .refine(
    isControls,
    `Send at most ${hostSearchLimits.controls} controls and ${hostSearchLimits.characters} characters. A control is ` +
      `null, a scalar or up to ${hostSearchLimits.valuesPerControl} scalars, and a string has at most ` +
      `${hostSearchLimits.stringLength} characters`,
  ) as z.ZodType<Controls, Controls>;

export const hostSearchContext: z.ZodType<HostSearchContext, HostSearchContext> = z.strictObject({
  target: id,
  controls: z.array(id).min(1).max(hostSearchLimits.controls),
  revision: line(hostSearchLimits.stringLength),
  nonce: id,
  snapshot: z.strictObject({ revision: line(hostSearchLimits.stringLength), controls }).optional(),
});

export const hostSearchCommand: z.ZodType<HostSearchCommand> = z.object({
  target: z.string(),
  nonce: z.string(),
  expected_revision: z.string(),
  controls,
});

export const card: z.ZodType<Card> = z.object({
  action: z.string(),
  title: z.string(),
  subtitle: z.string().optional(),
  description: z.string().optional(),
  image_url: z.string().optional(),
  url: z.string().optional(),
  fields: z.array(z.object({ label: z.string(), value: z.string() })),
});

export const lookupOutcome: z.ZodType<LookupOutcome> = z.object({
  action: z.string(),
  returned_count: z.int(),
  total_count: z.int().nullable(),
  total_count_known: z.boolean(),
  current_filters_confirmed: z.boolean(),
  cards: z.array(card),
});

export const connectLink: z.ZodType<ConnectLink> = z.object({
  label: z.string(),
  url: z.string(),
  reconnect: z.boolean(),
  expires_at: z.string(),
});
