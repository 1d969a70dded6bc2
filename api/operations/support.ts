import { listAllConversations, searchForSupport } from '../../activities/reports/conversations.ts';
import { readTimeline } from '../../activities/reports/timeline.ts';
import type { supportOperations } from '../../sdk/contracts/operations/support.ts';
import type { Handlers } from '../handlers.ts';

export const supportHandlers: Handlers<typeof supportOperations> = {
  'support/conversations': listAllConversations,
  'support/search': searchForSupport,
  'support/timeline': readTimeline,
};
