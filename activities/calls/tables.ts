import type { Generated } from 'kysely';

export type CallMode = 'run' | 'test' | 'connection' | 'agent' | 'application';

/** `claimed`: nothing was written. `sent`: a write may have left. `unknown`: one did, and got no answer. */
export type CallState = 'claimed' | 'sent' | 'done' | 'unknown';

declare module '../../infra/database/database.ts' {
  interface Tables {
    calls: {
      id: string;
      accountId: string;
      tenantId: string | null;
      userHash: string | null;
      mode: CallMode;
      subjectId: string;
      tool: string | null;
      version: number | null;
      parentId: string | null;
      dedupeKey: string | null;
      requestHash: string | null;
      state: CallState;
      leaseId: string | null;
      leaseExpiresAt: Date | null;
      input: string | null;
      request: string | null;
      errorCode: string | null;
      result: string | null;
      output: string | null;
      durationMs: number | null;
      startedAt: Generated<Date>;
    };
  }
}
