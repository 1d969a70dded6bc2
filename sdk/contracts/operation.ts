import type { z } from 'zod';

/**
 * What each kind of caller may do. An operation names the one role that it needs.
 * `inspect` reads drafts and history, `report` reads across the account, `support` reads transcripts
 * and settles calls, and `own` manages members and account keys.
 */
export const rolesOf = {
  'account-key': ['own', 'account', 'support', 'report', 'build', 'inspect', 'execute', 'view', 'converse'],
  'manage-key': ['build', 'inspect', 'execute', 'view', 'converse'],
  'execute-key': ['execute', 'view', 'converse'],
  'builder-token': ['build', 'inspect', 'view'],
  'setup-token': ['setup'],
  'user-token': ['user', 'converse'],

  // Members, signed in to the dashboard. They lack `converse`, so that each read of a transcript is audited.
  owner: ['own', 'account', 'support', 'report', 'build', 'inspect', 'execute', 'view'],
  admin: ['account', 'support', 'report', 'build', 'inspect', 'execute', 'view'],
  support: ['support', 'report', 'inspect', 'view'],
  viewer: ['report', 'inspect', 'view'],
} as const;

/** A signed-in member sends this and an account's id as the bearer token. The cookie is the proof. */
export const SESSION_PREFIX = 'session:';

export type CallerKind = keyof typeof rolesOf;
export type Role = (typeof rolesOf)[CallerKind][number];

/** One `POST /api/<name>`. */
export interface Operation {
  summary: string;
  role: Role;
  /** `tenantId` and `extensionKey` are filled in for, and held to, a caller that is bound to one. */
  input: z.ZodObject;
  output: z.ZodType;
  /** The largest request body, where the usual limit is too small. */
  maxBytes?: number;
}

export type OperationTable = Record<string, Operation>;
