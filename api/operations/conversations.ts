import {
  createConversation,
  deleteConversation,
  getConversation,
  listConversations,
  rateResponse,
} from '../../activities/conversations/conversations.ts';
import type { conversationOperations } from '../../sdk/contracts/operations/conversations.ts';
import type { Handlers } from '../handlers.ts';

export const conversationHandlers: Handlers<typeof conversationOperations> = {
  'conversations/create': createConversation,
  'conversations/list': listConversations,
  'conversations/get': getConversation,
  'conversations/delete': deleteConversation,
  'conversations/feedback': rateResponse,
};
