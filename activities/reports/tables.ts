import type { Generated } from 'kysely';

declare module '../../infra/database/database.ts' {
  interface Tables {
    callTotalsPosition: { callId: string };
    settlements: {
      callId: string;
      tookEffect: boolean;
      note: string | null;
      actorId: string;
      settledAt: Generated<Date>;
    };
  }
}
