import { z } from 'zod';
import { executionError, logLine } from '../execution.ts';
import type { OperationTable } from '../operation.ts';
import { done, id, json, key, line, page, paging, timestamp } from '../values.ts';

const listing = { search: line(200).optional(), ...paging };
const tenantId = z.string().nullable();

const usage = z.object({ calls: z.int(), errors: z.int(), tokens: z.int() });

/** Within 5%, and null where there were no calls. */
const latency = { medianMs: z.number().nullable(), p95Ms: z.number().nullable() };

export const callSummary = z.object({
  id: z.string(),
  tenantId,
  mode: z.enum(['run', 'test', 'connection', 'agent', 'application']),
  /** The implementation or application. */
  subjectId: z.string(),
  subjectName: z.string().nullable(),
  tool: z.string().nullable(),
  /** The published version, or the revision of a draft or an application. */
  version: z.int().nullable(),
  responseId: z.string().nullable(),
  status: z.enum(['running', 'succeeded', 'failed', 'unknown', 'settled']),
  errorCode: z.string().nullable(),
  /** The method and masked URL of the first write. */
  request: z.string().nullable(),
  durationMs: z.number().nullable(),
  startedAt: timestamp,
});

/** A read that had no idempotency key keeps neither. */
export const callPayload = z.object({
  input: json.optional(),
  output: json.optional(),
  /** A timeline leaves out a large input or output, which `reports/call-payload` has. */
  abridged: z.boolean().optional(),
});

export const callDetail = callSummary.extend({
  error: executionError.optional(),
  logs: z.array(logLine),
  settlement: z
    .object({ tookEffect: z.boolean(), note: z.string().nullable(), by: z.string(), settledAt: timestamp })
    .nullable(),
});

const implementation = z.object({
  id: z.string(),
  name: z.string(),
  tenantId,
  extensionKey: z.string(),
  version: z.int().nullable(),
  disabled: z.boolean(),
  updatedAt: timestamp,
});

export type CallSummary = z.infer<typeof callSummary>;
export type CallDetail = z.infer<typeof callDetail>;
export type CallPayload = z.infer<typeof callPayload>;

export const reportOperations = {
  'reports/overview': {
    summary: 'Read calls, errors, latency and tokens by day in UTC, with the busiest tenants.',
    role: 'report',
    input: z.strictObject({
      days: z.int().min(1).max(90).default(30),
      tenantId: id.optional(),
      rankBy: usage.keyof().default('calls'),
    }),
    output: z.object({
      total: usage.extend(latency),
      days: z.array(usage.extend({ ...latency, day: z.string() })),
      tenants: z.array(
        usage.extend({ tenantId: z.string(), name: z.string().nullable(), meanMs: z.number().nullable() }),
      ),
    }),
  },
  'reports/progress': {
    summary: 'Read what the account has set up so far, and how many calls wait to be settled.',
    role: 'report',
    input: z.strictObject({}),
    output: z.object({
      hasExtension: z.boolean(),
      hasPublished: z.boolean(),
      hasCall: z.boolean(),
      unknownCalls: z.int(),
    }),
  },
  'reports/tenants': {
    summary: 'List tenants, with how many implementations each has and has published.',
    role: 'report',
    input: z.strictObject({ tenantId: id.optional(), ...listing }),
    output: page(
      z.object({
        tenantId: z.string(),
        name: z.string().nullable(),
        domain: z.string().nullable(),
        authId: z.string().nullable(),
        implementations: z.int(),
        published: z.int(),
        createdAt: timestamp,
      }),
    ),
  },
  'reports/implementations': {
    summary: "List every tenant's implementations, newest first. `search` takes part of a name, or an id.",
    role: 'report',
    input: z.strictObject({
      tenantId: id.optional(),
      extensionKey: key.optional(),
      shared: z.boolean().optional(),
      ...listing,
    }),
    output: page(implementation),
  },
  'reports/calls': {
    summary:
      "List calls, newest first. `search` takes a tool's key, an error code, or a call's or response's id.",
    role: 'report',
    input: z.strictObject({
      tenantId: id.optional(),
      subjectId: id.optional(),
      status: z.enum(['succeeded', 'failed', 'unknown']).optional(),
      ...listing,
    }),
    output: page(callSummary),
  },
  'reports/call': {
    summary: 'Read one call, with its error and logs.',
    role: 'report',
    input: z.strictObject({ id }),
    output: callDetail,
  },
  'reports/call-payload': {
    summary: 'Read what a call sent and what came back. This is audited.',
    role: 'support',
    input: z.strictObject({ id }),
    output: callPayload,
  },
  'calls/settle': {
    summary:
      "Record whether a write with an unknown outcome took effect. If not, a run's idempotency key is free again.",
    role: 'support',
    input: z.strictObject({ id, tookEffect: z.boolean(), note: line(2000).optional() }),
    output: done,
  },
  'reports/audit': {
    summary:
      "List the audit log, newest first. `search` takes part of an action, an id, or a member's email address.",
    role: 'report',
    input: z.strictObject({ tenantId: id.optional(), ...listing }),
    output: page(
      z.object({
        id: z.string(),
        action: z.string(),
        subjectId: z.string(),
        tenantId,
        actor: z.object({ kind: z.string(), id: z.string(), name: z.string().nullable() }),
        details: json,
        createdAt: timestamp,
      }),
    ),
  },
} as const satisfies OperationTable;
