import { z } from 'zod';
import { agentAccess, agentDefinition, endUser, toolFilter } from '../agent.ts';
import { errorCode } from '../execution.ts';
import type { OperationTable } from '../operation.ts';
import { done, id, issue, json, key, line, page, paging, revision, timestamp } from '../values.ts';

const ofAgent = z.strictObject({ agentId: key });

/** An action as a reviewer should see it: its policy together with the tool behind it. */
const reviewedAction = z.object({
  name: z.string(),
  title: z.string(),
  server: z.string(),
  description: z.string(),
  inputSchema: json,
  sideEffectFree: z.boolean(),
  needsApproval: z.boolean(),
  fingerprint: z.string(),
});

/** `fingerprint` changes whenever an action's policy or its tool's contract does. */
const review = z.object({
  fingerprint: z.string(),
  actions: z.array(reviewedAction),
  issues: z.array(issue),
});

const agentSummary = z.object({
  agentId: z.string(),
  name: z.string(),
  latestRevision: z.int(),
  publishedRevision: z.int().nullable(),
  defaultAccess: agentAccess,
  createdAt: timestamp,
  updatedAt: timestamp,
});

const published = z.object({ agentId: z.string(), revision: z.int(), fingerprint: z.string() });
const assignment = z.object({ tenantId: z.string().nullable(), access: agentAccess });

/** A claim's name, or a JSON pointer into the token's payload. */
const claim = line(500);

const keySet = z.strictObject({
  issuer: line(500),
  audience: line(500),
  /** Where the issuer publishes its keys. Give this or `keys`. */
  jwksUrl: z.url().max(2000).optional(),
  /** Public JSON Web Keys. */
  keys: z.array(z.record(z.string(), z.unknown())).min(1).max(20).optional(),
  claims: z.strictObject({
    tenant: claim,
    id: claim.default('sub'),
    /** Null if the tokens have none. Such users never match an email list. */
    email: claim.nullable().default('email'),
  }),
  /** Which of a tenant's fields the tenant claim holds. */
  tenantBy: z.enum(['id', 'domain', 'authId']).default('id'),
});

const budget = z.strictObject({
  /** Whose tokens are counted together. */
  scope: z.enum(['account', 'tenant', 'user']),
  /** Leave this out for a default that holds for every tenant. */
  tenantId: id.optional(),
  /** Calendar days and months, in UTC. */
  period: z.enum(['day', 'month']).default('month'),
});

const tokenCounts = z.object({
  modelCalls: z.int(),
  inputTokens: z.int(),
  cachedInputTokens: z.int(),
  outputTokens: z.int(),
  reasoningTokens: z.int(),
  totalTokens: z.int(),
});

export const agentOperations = {
  'agents/save': {
    summary:
      'Save a definition as the next revision, unless it equals the latest. Turns use it once published.',
    role: 'account',
    input: ofAgent.extend({ ...agentDefinition.shape, expectedRevision: revision.optional() }),
    output: z.object({ agentId: z.string(), revision: z.int(), ...review.shape }),
    maxBytes: 4 * 1024 * 1024,
  },
  'agents/publish': {
    summary: 'Publish the latest revision, which is the review of its actions.',
    role: 'account',
    input: ofAgent.extend({
      expectedRevision: revision,
      /** Refuses if a tool has changed since this fingerprint was shown. */
      fingerprint: line(100).optional(),
    }),
    output: published,
  },
  'agents/rollback': {
    summary: 'Make a revision that was published before the current one.',
    role: 'account',
    input: ofAgent.extend({ revision }),
    output: published,
  },
  'agents/get': {
    summary: 'Read a revision, by default the latest, with the review of its actions.',
    role: 'report',
    input: ofAgent.extend({ revision: revision.optional() }),
    output: agentSummary.extend({ revision: z.int(), definition: agentDefinition, review }),
  },
  'agents/list': {
    summary: "List the account's agents.",
    role: 'report',
    input: z.strictObject(paging),
    output: page(agentSummary),
  },
  'agents/revisions': {
    summary: "List an agent's revisions, newest first.",
    role: 'report',
    input: ofAgent.extend(paging),
    output: page(
      z.object({
        revision: z.int(),
        current: z.boolean(),
        fingerprint: z.string().nullable(),
        publishedAt: timestamp.nullable(),
        createdAt: timestamp,
      }),
    ),
  },
  'agents/delete': {
    summary: 'Delete an agent with its revisions and assignments.',
    role: 'account',
    input: ofAgent,
    output: done,
  },
  'agents/assign': {
    summary:
      "Say who in a tenant may use an agent. With no tenant, set the default. Null removes a tenant's own setting.",
    role: 'account',
    input: ofAgent.extend({ tenantId: id.nullish(), access: agentAccess.nullable() }),
    output: assignment,
  },
  'agents/assignments': {
    summary: 'List the tenants that have an access setting of their own.',
    role: 'report',
    input: ofAgent.extend(paging),
    output: page(assignment),
  },
  'agents/access': {
    summary: "Check whether the token's user may use an agent from this page.",
    role: 'user',
    input: ofAgent.extend({ tenantId: id.optional(), endUser: endUser.optional() }),
    output: z.discriminatedUnion('allowed', [
      z.object({
        allowed: z.literal(true),
        tenantId: z.string(),
        /** Opaque, and the same for as long as the tenant and user are. */
        scope: z.string(),
        name: z.string(),
      }),
      z.object({ allowed: z.literal(false), code: errorCode, message: z.string() }),
    ]),
  },
  'user-token': {
    summary: "Mint a short-lived token with which one user's browser can talk to agents.",
    role: 'execute',
    input: z.strictObject({
      tenantId: id,
      endUser,
      /** Holds the token to one agent. */
      agentId: key.optional(),
      ...toolFilter.shape,
      lifetimeSeconds: z.int().min(1).max(86_400).default(900),
    }),
    output: z.object({ id: z.string(), token: z.string(), expiresAt: timestamp }),
  },
  'key-sets/save': {
    summary: "Accept the host's own JWTs of one issuer and audience as user tokens.",
    role: 'account',
    input: keySet,
    output: keySet.extend({ id: z.string() }),
  },
  'key-sets/list': {
    summary: "List the account's key sets.",
    role: 'report',
    input: z.strictObject({}),
    output: z.array(keySet.extend({ id: z.string() })),
  },
  'key-sets/delete': {
    summary: "Stop accepting a key set's tokens, at once.",
    role: 'account',
    input: z.strictObject({ id }),
    output: done,
  },
  'budgets/set': {
    summary: 'Limit the tokens that agents spend in a day or month. Null removes the budget.',
    role: 'account',
    input: budget.extend({ userId: id.optional(), tokens: z.int().min(0).nullable() }),
    output: done,
  },
  'budgets/list': {
    summary: "List the account's budgets.",
    role: 'report',
    input: z.strictObject({}),
    output: z.array(budget.extend({ userHash: z.string().optional(), tokens: z.int() })),
  },
  usage: {
    summary: 'Read the tokens that agents spent, for the account, a tenant or a user.',
    role: 'inspect',
    input: z.strictObject({
      tenantId: id.optional(),
      userId: id.optional(),
      agentId: key.optional(),
      /** Days in UTC, both included. By default, this month. */
      from: z.iso.date().optional(),
      to: z.iso.date().optional(),
      groupBy: z.enum(['day', 'agent', 'tenant', 'user']).default('day'),
      /** Groups other than days come largest first. */
      limit: z.int().min(1).max(10_000).default(1000),
    }),
    output: z.object({ total: tokenCounts, groups: z.array(tokenCounts.extend({ key: z.string() })) }),
  },
} as const satisfies OperationTable;

export type KeySet = z.infer<typeof keySet>;
export type Review = z.infer<typeof review>;
