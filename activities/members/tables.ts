import type { Generated } from 'kysely';
import type { MemberRole } from '../../sdk/contracts/operations/members.ts';

declare module '../../infra/database/database.ts' {
  interface Tables {
    people: { id: string; name: string; email: string };
    members: { accountId: string; personId: string; role: MemberRole; createdAt: Generated<Date> };
    invitations: {
      id: string;
      hash: string;
      accountId: string;
      email: string | null;
      role: MemberRole;
      provesEmail: boolean;
      expiresAt: Date;
    };
  }
}
