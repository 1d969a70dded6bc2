import type { Generated, Selectable } from 'kysely';
import type { Tables } from '../../infra/database/database.ts';
import type { GenerationStage, GenerationTurn } from '../../sdk/contracts/generation.ts';

/** `repairable`: it failed, and the same model may do better when it is told why. */
export type Verdict = 'passed' | 'repairable' | 'rejected';

declare module '../../infra/database/database.ts' {
  interface Tables {
    authoringSessions: {
      id: string;
      accountId: string;
      tenantId: string | null;
      extensionKey: string;
      mode: 'hosted' | 'external';
      revision: Generated<number>;
      implementationId: string | null;
      messages: Generated<string>;
      documentation: string;
      sources: Generated<string>;
      validation: string | null;
      plan: string | null;
      models: string | null;
      createdAt: Generated<Date>;
      updatedAt: Generated<Date>;
    };
    generationTurns: {
      id: string;
      sessionId: string;
      status: Generated<GenerationTurn['status']>;
      message: string;
      request: string | null;
      error: string | null;
      startedAt: Generated<Date>;
    };
    generationSteps: {
      turnId: string;
      stage: GenerationStage;
      repair: boolean;
      position: Generated<number>;
      verdict: Verdict | null;
      product: string | null;
      fault: string | null;
      startedAt: Generated<Date>;
    };
  }
}

export type SessionRow = Selectable<Tables['authoringSessions']>;
