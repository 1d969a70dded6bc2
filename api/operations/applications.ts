import {
  deleteApplication,
  inspectApplication,
  listApplications,
  saveApplication,
} from '../../activities/applications/registration.ts';
import type { applicationOperations } from '../../sdk/contracts/operations/applications.ts';
import type { Handlers } from '../handlers.ts';

export const applicationHandlers: Handlers<typeof applicationOperations> = {
  'applications/save': saveApplication,
  'applications/list': listApplications,
  'applications/inspect': inspectApplication,
  'applications/delete': deleteApplication,
};
