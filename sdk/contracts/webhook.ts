import type { ErrorCode } from './error-codes.ts';
import type { ResponseStatus } from './responses.ts';

export const webhookTypes = [
  'setup.saved',
  'version.published',
  'response.finished',
  'connection.reconnect_needed',
] as const;

export type WebhookType = (typeof webhookTypes)[number];

interface AboutImplementation {
  /** Null for a shared implementation's own draft and versions. */
  tenantId: string | null;
  implementationId: string;
}

/** What each event says: ids and states, never a secret or a message's text. */
export interface WebhookData {
  'setup.saved': AboutImplementation & {
    extensionKey: string;
    revision: number;
    /** Whether every value is given and the permissions are approved. */
    ready: boolean;
  };
  'version.published': AboutImplementation & { extensionKey: string; version: number; rollback: boolean };
  'response.finished': {
    tenantId: string;
    userHash: string | null;
    agentId: string;
    conversationId: string;
    responseId: string;
    status: ResponseStatus;
    errorCode: ErrorCode | null;
  };
  'connection.reconnect_needed': AboutImplementation & {
    /** The key of the OAuth flow. */
    key: string;
    /** Null when the connection is the whole tenant's. */
    userHash: string | null;
  };
  'webhook.test': { endpointId: string };
}

/** The body of a webhook. */
export type WebhookEvent = {
  [Type in keyof WebhookData]: { type: Type; timestamp: string; data: WebhookData[Type] };
}[keyof WebhookData];
