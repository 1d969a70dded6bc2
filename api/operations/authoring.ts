import {
  addMessage,
  createSession,
  readContext,
  resumeSession,
  submitToSession,
} from '../../activities/implementations/sessions.ts';
import { submitArtifact } from '../../activities/implementations/submit.ts';
import type { authoringOperations } from '../../sdk/contracts/operations/authoring.ts';
import type { Handlers } from '../handlers.ts';

export const authoringHandlers: Handlers<typeof authoringOperations> = {
  'authoring/context': readContext,
  'authoring/create': createSession,
  'authoring/resume': resumeSession,
  'authoring/prompt': addMessage,
  'authoring/submit': (services, caller, { sessionId, ...input }) =>
    sessionId
      ? submitToSession(services, caller, { ...input, sessionId })
      : submitArtifact(services, caller, input),
};
