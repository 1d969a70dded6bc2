import { z } from 'zod';
import { hostSearchLimits } from './turn-context.ts';
import { id, key, line, pointer } from './values.ts';

export const DISCOVERY_TOOL = 'discoverAvailableActions';
export const REFERENCES_TOOL = 'readResultReferences';

/** A property of a record, or a JSON pointer into it. */
const field = line(200);
const inputName = line(200);

const cardMapping = z.strictObject({
  title: field,
  subtitle: field.optional(),
  description: field.optional(),
  imageUrl: field.optional(),
  url: field.optional(),
  fields: z
    .array(z.strictObject({ label: line(60), field }))
    .max(8)
    .optional(),
});

const hostSearchMapping = z.strictObject({
  target: id,
  controls: z
    .array(z.strictObject({ input: inputName, control: id }))
    .min(1)
    .max(hostSearchLimits.controls),
});

/** One tool offered to the model: `application` and `tool`, or `implementationId` and `resource`. */
export const action = z
  .strictObject({
    application: key.optional(),
    tool: line(200).optional(),
    implementationId: id.optional(),
    resource: key.optional(),
    /** What the model calls it. By default the tool's own key. */
    name: key.optional(),
    /** What the user sees while it runs, and when asked to approve it. */
    title: line(200).optional(),
    /** Replaces the tool's own description. */
    description: z.string().max(8000).optional(),
    /** By default, a tool needs approval unless it is read-only or `sideEffectFree`. */
    approval: z.enum(['always', 'never']).optional(),
    /** The tool changes nothing, whatever requests it makes. */
    sideEffectFree: z.boolean().optional(),
    /** Where the output has its records, and the number of all matches. */
    records: z.strictObject({ path: pointer.optional(), totalPath: pointer.optional() }).optional(),
    cards: cardMapping.optional(),
    /** The record's id, which the conversation keeps for follow-ups such as "the second one". */
    referenceField: field.optional(),
    /** Inputs that keep their last value until the model changes or clears them. */
    stickyInputs: z.array(inputName).max(50).optional(),
    hostSearch: hostSearchMapping.optional(),
  })
  .refine(
    ({ application, tool, implementationId, resource }) =>
      application ? tool && !implementationId && !resource : implementationId && resource && !tool,
    'Name either an "application" and its "tool", or an "implementationId" and its "resource"',
  );

/** People paste addresses with a trailing slash or in capitals, and browsers send neither. */
const origin = z
  .url({ protocol: /^https?$/, error: 'Use an origin, such as https://app.example.com', abort: true })
  .refine((url) => !url.includes('*'), 'Name each origin. There are no wildcards')
  .overwrite((url) => new URL(url).origin);

export const agentLimits = z.strictObject({
  /** Model calls in one turn. */
  maxSteps: z.int().min(1).max(100).default(12),
  maxOutputTokens: z.int().min(16).max(1_000_000).optional(),
  /** Tool results shown to the model in one turn. */
  toolResultCharacters: z.int().min(1024).max(1_000_000).default(32_768),
  /** With more tools than this, the model finds them through `discoverAvailableActions`. */
  offeredTools: z.int().min(1).max(100).default(32),
});

export const agentDefinition = z.strictObject({
  /** What the widget calls the agent. */
  name: line(200).optional(),
  instructions: z.string().max(200_000),
  /** `NAME` or `PROVIDER:NAME`. By default the account's main model. */
  model: line(200).optional(),
  actions: z.array(action).max(1000).default([]),
  /** Extensions. The agent also gets whatever the current tenant has published in them. */
  tenantTools: z.array(key).max(100).default([]),
  /** The pages from which browsers may use the agent. */
  allowedOrigins: z.array(origin).max(1000).default([]),
  limits: agentLimits.prefault({}),
});

export const email = z
  .string()
  .trim()
  .normalize('NFC')
  .toLowerCase()
  .max(320)
  .regex(/^[^\s@\p{Cc}\p{Cs}]+@[^\s@\p{Cc}\p{Cs}]+$/u, 'Use an email address');

export const agentAccess = z.union(
  [z.enum(['off', 'all']), z.array(email).max(10_000)],
  'Use "off", "all" or a list of email addresses',
);

export const endUser = z.strictObject({ id, email: email.optional() });

/** Narrows an agent's tools. A list that is left out narrows nothing. */
export const toolFilter = z.strictObject({
  /** Names of actions. */
  actions: z.array(line(200)).max(1000).optional(),
  /** Extension keys, implementation ids, or `implementationId/resource`. */
  tenantTools: z.array(line(400)).max(1000).optional(),
});

export type Action = z.infer<typeof action>;
export type AgentDefinition = z.infer<typeof agentDefinition>;
export type AgentAccess = z.infer<typeof agentAccess>;
export type EndUser = z.infer<typeof endUser>;
export type ToolFilter = z.infer<typeof toolFilter>;
