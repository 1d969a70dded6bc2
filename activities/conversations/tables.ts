import type { Generated } from 'kysely';
import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { ResponseStatus } from '../../sdk/contracts/responses.ts';

interface Owned {
  id: string;
  accountId: string;
  tenantId: string;
  userHash: string | null;
  agentId: string;
  stored: Generated<boolean>;
  createdAt: Generated<Date>;
}

declare module '../../infra/database/database.ts' {
  interface Tables {
    conversations: Owned & {
      email: string | null;
      title: string | null;
      memory: string | null;
      updatedAt: Generated<Date>;
    };
    responses: Owned & {
      conversationId: string;
      position: number;
      parentId: string | null;
      revision: number;
      dedupeKey: string | null;
      requestHash: string;
      status: ResponseStatus;
      eventCount: number;
      input: string | null;
      result: string | null;
      transcript: string | null;
      errorCode: ErrorCode | null;
      inputTokens: number;
      outputTokens: number;
      feedback: 'up' | 'down' | null;
      feedbackComment: string | null;
      completedAt: Date | null;
    };
    responseEvents: { responseId: string; eventsEnd: number; events: string };
    approvals: { id: string; conversationId: string; call: string; expiresAt: Date };
  }
}
