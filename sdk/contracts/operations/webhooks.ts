import { z } from 'zod';
import type { OperationTable } from '../operation.ts';
import { done, id, json, line, page, paging, timestamp } from '../values.ts';
import { webhookTypes } from '../webhook.ts';

const events = z.array(z.enum(webhookTypes));
const status = z.enum(['pending', 'delivered', 'failed']);

const endpoint = z.object({
  id: z.string(),
  url: z.string(),
  events,
  enabled: z.boolean(),
  createdAt: timestamp,
});

const attempt = z.object({
  at: timestamp,
  /** Null when no reply came. */
  httpStatus: z.int().nullable(),
  error: z.string().nullable(),
});

const delivery = z.object({
  id: z.string(),
  endpointId: z.string(),
  /** The `webhook-id` header. */
  eventId: z.string(),
  event: z.object({ type: z.string(), timestamp, data: json }),
  status,
  attempts: z.array(attempt),
  nextAttemptAt: timestamp.nullable(),
});

export type WebhookEndpoint = z.infer<typeof endpoint>;
export type WebhookAttempt = z.infer<typeof attempt>;
export type WebhookDelivery = z.infer<typeof delivery>;

export const webhookOperations = {
  'webhooks/create': {
    summary: 'Add a webhook endpoint. Its signing secret is shown only in this reply.',
    role: 'account',
    input: z.strictObject({ url: line(2000), events: events.min(1).default([...webhookTypes]) }),
    output: endpoint.extend({ secret: z.string() }),
  },
  'webhooks/update': {
    summary: "Change an endpoint's URL or events, or turn it on or off.",
    role: 'account',
    input: z.strictObject({
      id,
      url: line(2000).optional(),
      events: events.min(1).optional(),
      enabled: z.boolean().optional(),
    }),
    output: endpoint,
  },
  'webhooks/list': {
    summary: "List the account's webhook endpoints.",
    role: 'account',
    input: z.strictObject({}),
    output: z.array(endpoint),
  },
  'webhooks/delete': {
    summary: 'Delete an endpoint and its deliveries.',
    role: 'account',
    input: z.strictObject({ id }),
    output: done,
  },
  'webhooks/rotate-secret': {
    summary: 'Give an endpoint a new secret. The old one signs too, for `overlapSeconds`.',
    role: 'account',
    input: z.strictObject({ id, overlapSeconds: z.int().min(0).max(604_800).default(86_400) }),
    output: endpoint.extend({ secret: z.string() }),
  },
  'webhooks/test': {
    summary: 'Send a `webhook.test` event to an endpoint.',
    role: 'account',
    input: z.strictObject({ id }),
    output: delivery,
  },
  'webhooks/deliveries': {
    summary: 'List deliveries and their attempts, newest first.',
    role: 'report',
    input: z.strictObject({
      endpointId: id.optional(),
      tenantId: id.optional(),
      status: status.optional(),
      ...paging,
    }),
    output: page(delivery),
  },
  'webhooks/redeliver': {
    summary: "Send a delivery's event again, under the same `webhook-id`.",
    role: 'account',
    input: z.strictObject({ id }),
    output: delivery,
  },
} as const satisfies OperationTable;
