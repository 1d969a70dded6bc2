import type { Generated } from 'kysely';

/** Whose row this is. It goes when any of them does. */
export interface Owner {
  accountId: string;
  tenantId: string | null;
  implementationId: string;
  userHash: string | null;
}

declare module '../../infra/database/database.ts' {
  interface Tables {
    accessTokens: Owner & { id: string; sealed: string; expiresAt: Date };
    oauthGrants: Owner & {
      id: string;
      key: string;
      sealed: string | null;
      expiresAt: Date | null;
      refused: Generated<boolean>;
      announced: Generated<boolean>;
      leaseUntil: Generated<Date | null>;
    };
    connectLinks: Owner & { id: string; sealed: string; expiresAt: Date; spentStates: Generated<string[]> };
  }
}
