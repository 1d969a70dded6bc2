import type { ChatStrings } from '../../../sdk/widget/strings.ts';

export type Notice = keyof ChatStrings;

const notices: Record<string, Notice> = {
  UNAUTHORIZED: 'signedOut',
  UNAVAILABLE: 'offline',
  RATE_LIMITED: 'rateLimited',
  BUDGET_EXCEEDED: 'rateLimited',
  PROVIDER_RATE_LIMITED: 'rateLimited',
  MODEL_NOT_CONFIGURED: 'notConfigured',
  LIMIT_EXCEEDED: 'tooLong',
  CONTEXT_LENGTH_EXCEEDED: 'tooLong',
  APPROVAL_UNAVAILABLE: 'approvalExpired',
  INVALID_IMAGE: 'imageRefused',
};

/** The cause, for the host's developers. */
export function logFailure(error: unknown): null {
  console.warn('Tenon could not run a turn.', error);
  return null;
}

/** Tenon's own messages are in English and for developers, so users get a text by the code. */
export function noticeFor(error: unknown): Notice {
  return notices[(error as { code?: string } | null)?.code ?? ''] ?? 'failed';
}
