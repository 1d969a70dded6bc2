import type { z } from 'zod';

/** What each kind of caller may do. An operation names the one role that it needs. */
export const rolesOf = {
  'account-key': ['account', 'build', 'execute', 'view', 'converse'],
  'manage-key': ['build', 'execute', 'view', 'converse'],
  'execute-key': ['execute', 'view', 'converse'],
  'builder-token': ['build', 'view'],
  'setup-token': ['setup'],
  'user-token': ['user', 'converse'],
} as const;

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
