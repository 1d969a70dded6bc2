import { z } from 'zod';
import {
  hostSearchLimits,
  isControls,
  pageContextLimits,
  type Controls,
  type HostSearchContext,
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
