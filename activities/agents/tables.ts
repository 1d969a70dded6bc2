import type { Generated } from 'kysely';

type BudgetScope = 'account' | 'tenant' | 'user';

declare module '../../infra/database/database.ts' {
  interface Tables {
    agents: {
      accountId: string;
      id: string;
      latestRevision: Generated<number>;
      publishedRevision: number | null;
      createdAt: Generated<Date>;
    };
    agentRevisions: {
      id: string;
      accountId: string;
      agentId: string;
      revision: number;
      name: string;
      definition: string;
      fingerprint: string | null;
      publishedAt: Date | null;
      createdAt: Generated<Date>;
    };
    agentAssignments: {
      accountId: string;
      agentId: string;
      tenantId: string | null;
      access: 'off' | 'all' | 'list';
      emails: string[];
    };
    keySets: { id: string; accountId: string; issuer: string; audience: string; settings: string };
    tokenBudgets: {
      accountId: string;
      scope: BudgetScope;
      tenantId: string | null;
      userHash: string | null;
      period: 'day' | 'month';
      tokens: number;
    };
    tokenUsage: {
      accountId: string;
      scope: BudgetScope;
      owner: string;
      day: string;
      agentId: string;
      tenantId: string | null;
      userHash: string | null;
      modelCalls: number;
      inputTokens: number;
      cachedInputTokens: number;
      outputTokens: number;
      reasoningTokens: number;
    };
  }
}
