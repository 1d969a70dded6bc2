import { z } from 'zod';
import { errorCode } from './execution.ts';
import { timestamp } from './values.ts';

const documentFormat = z.enum(['openapi', 'html', 'text', 'pdf']);

/** One document that a link led to, or the link's failure. */
export const documentationSource = z.object({
  /** The link as it was given. */
  url: z.string(),
  /** `superseded`: it failed, and other documentation has taken its place. */
  status: z.enum(['read', 'failed', 'superseded']),
  retrievedAt: timestamp,
  sourceUrl: z.string().optional(),
  format: documentFormat.optional(),
  /** Where its snapshot is in the session's `documentation`. */
  documentationIndex: z.int().optional(),
  error: z.object({ code: errorCode, message: z.string() }).optional(),
});

const generationStage = z.enum(['documentation', 'selection', 'plan', 'code', 'validation', 'review']);

/** The start of a stage. `repair` marks its second attempt. */
const generationProgress = z.object({
  stage: generationStage,
  repair: z.boolean(),
  startedAt: timestamp,
});

export const generationTurn = z.object({
  id: z.string(),
  /** After `completed`, the session's `validation` says whether there is a new draft. The others change nothing. */
  status: z.enum(['running', 'completed', 'failed', 'cancelled']),
  /** What was asked. It joins the session's messages when the turn completes. */
  message: z.string(),
  progress: z.array(generationProgress),
  error: z.object({ code: errorCode, message: z.string(), retryAfter: z.number().optional() }).optional(),
});

export type DocumentFormat = z.infer<typeof documentFormat>;
export type DocumentationSource = z.infer<typeof documentationSource>;
export type GenerationStage = z.infer<typeof generationStage>;
export type GenerationProgress = z.infer<typeof generationProgress>;
export type GenerationTurn = z.infer<typeof generationTurn>;
