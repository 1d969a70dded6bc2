import { z } from 'zod';
import { timestamp } from './values.ts';

export const grantStatus = z.object({
  key: z.string(),
  label: z.string(),
  per: z.enum(['tenant', 'user']),
  scopes: z.array(z.string()),
  /** `reconnect`: the grant has died, or the flow now asks for more than was granted. */
  status: z.enum(['connected', 'missing', 'reconnect']),
});

/** Whoever opens `url` connects their account for its tenant or user. It works once, for 30 minutes. */
export const grantLink = grantStatus.extend({ url: z.string(), expiresAt: timestamp });

export type GrantStatus = z.infer<typeof grantStatus>;
export type GrantLink = z.infer<typeof grantLink>;
