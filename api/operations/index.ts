import type { operations } from '../../sdk/contracts/operations.ts';
import type { Handlers } from '../handlers.ts';
import { accountHandlers } from './accounts.ts';
import { agentHandlers } from './agents.ts';
import { conversationHandlers } from './conversations.ts';
import { memberHandlers } from './members.ts';
import { oauthHandlers } from './oauth.ts';
import { modelHandlers } from './models.ts';
import { applicationHandlers } from './applications.ts';
import { authoringHandlers } from './authoring.ts';
import { dataHandlers } from './data.ts';
import { implementationHandlers } from './implementations.ts';
import { openapiHandlers } from './openapi.ts';
import { reportHandlers } from './reports.ts';
import { supportHandlers } from './support.ts';
import { webhookHandlers } from './webhooks.ts';

export const handlers: Handlers<typeof operations> = {
  ...accountHandlers,
  ...applicationHandlers,
  ...authoringHandlers,
  ...openapiHandlers,
  ...implementationHandlers,
  ...agentHandlers,
  ...conversationHandlers,
  ...memberHandlers,
  ...modelHandlers,
  ...reportHandlers,
  ...supportHandlers,
  ...oauthHandlers,
  ...webhookHandlers,
  ...dataHandlers,
};
