import type { Generated, Selectable } from 'kysely';
import type { Tables } from '../../infra/database/database.ts';

declare module '../../infra/database/database.ts' {
  interface Tables {
    implementations: {
      id: string;
      accountId: string;
      tenantId: string | null;
      extensionKey: string;
      name: string;
      revision: number;
      artifactId: string;
      setup: string;
      version: number | null;
      releases: Generated<number>;
      disabled: Generated<boolean>;
      createdAt: Generated<Date>;
      updatedAt: Generated<Date>;
    };
    artifacts: { id: string; implementationId: string; body: string };
    versions: {
      implementationId: string;
      version: number;
      artifactId: string;
      setup: string;
      publishedAt: Generated<Date>;
    };
    connections: {
      implementationId: string;
      accountId: string;
      tenantId: string;
      revision: number;
      setup: string;
    };
    draftJobs: {
      id: string;
      position: Generated<number>;
      implementationId: string;
      revision: number;
      resource: string | null;
      status: 'queued' | 'running' | 'passed' | 'failed' | 'previewed';
      request: string | null;
      reply: string | null;
      error: string | null;
      startedAt: Generated<Date>;
      endedAt: Date | null;
    };
  }
}

export type Implementation = Selectable<Tables['implementations']>;
export type DraftJob = Selectable<Tables['draftJobs']>;
