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
      validation: string | null;
      createdAt: Generated<Date>;
      updatedAt: Generated<Date>;
    };
  }
}

export type Implementation = Selectable<Tables['implementations']>;
export type DraftJob = Selectable<Tables['draftJobs']>;
export type SessionRow = Selectable<Tables['authoringSessions']>;
