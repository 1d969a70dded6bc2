import type { Generated } from 'kysely';
import type { CallerKind } from '../../sdk/contracts/operation.ts';
import type { Plan } from '../../sdk/contracts/operations/members.ts';

declare module '../../infra/database/database.ts' {
  interface Tables {
    accounts: {
      id: string;
      name: string;
      plan: Generated<Plan>;
      active: Generated<boolean>;
      createdAt: Generated<Date>;
    };
    tenants: {
      accountId: string;
      id: string;
      name: string | null;
      domain: string | null;
      authId: string | null;
      createdAt: Generated<Date>;
    };
    tokens: {
      id: string;
      hash: string;
      kind: CallerKind;
      accountId: string;
      tenantId: string | null;
      name: string | null;
      scope: Generated<string>;
      createdAt: Generated<Date>;
      expiresAt: Date | null;
      revokedAt: Date | null;
    };
    auditRecords: {
      id: string;
      accountId: string;
      tenantId: string | null;
      userHash: string | null;
      actorKind: string;
      actorId: string;
      action: string;
      subjectId: string;
      details: string;
      createdAt: Generated<Date>;
    };
    extensions: {
      accountId: string;
      key: string;
      definition: string;
      constraints: string;
      createdAt: Generated<Date>;
    };
  }
}
