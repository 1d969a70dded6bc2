import type { operations } from '../../sdk/contracts/operations.ts';
import type { Handlers } from '../handlers.ts';
import { accountHandlers } from './accounts.ts';
import { agentHandlers } from './agents.ts';
import { memberHandlers } from './members.ts';
import { modelHandlers } from './models.ts';

export const handlers: Handlers<typeof operations> = {
  ...accountHandlers,
  ...agentHandlers,
  ...memberHandlers,
  ...modelHandlers,
};
