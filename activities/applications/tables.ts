import type { Generated } from 'kysely';
import type { Protocol } from '../../sdk/contracts/application.ts';

declare module '../../infra/database/database.ts' {
  interface Tables {
    applications: {
      id: string;
      accountId: string;
      name: string;
      endpoint: string;
      credential: string;
      timeoutMs: number;
      protocol: Protocol;
      revision: number;
      updatedAt: Generated<Date>;
    };
    applicationRevisions: { applicationId: string; revision: number; tools: string };
    applicationCalls: {
      id: string;
      sequence: Generated<number>;
      conversationId: string;
      operationKey: string;
      sideEffectFree: boolean;
      endUser: string | null;
      deadlineAt: Date | null;
      callbacks: Generated<number>;
      emitted: Generated<string>;
    };
  }
}
