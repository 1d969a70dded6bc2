import {
  createSession,
  readContext,
  resumeSession,
  submitToSession,
} from '../../activities/generation/sessions.ts';
import { cancelTurn, fixSession, promptSession, readProgress } from '../../activities/generation/turns.ts';
import { submitArtifact } from '../../activities/implementations/submit.ts';
import type { authoringOperations } from '../../sdk/contracts/operations/authoring.ts';
import type { Handlers } from '../handlers.ts';

export const authoringHandlers: Handlers<typeof authoringOperations> = {
  'authoring/context': readContext,
  'authoring/create': createSession,
  'authoring/resume': resumeSession,
  'authoring/prompt': promptSession,
  'authoring/fix': fixSession,
  'authoring/progress': readProgress,
  'authoring/cancel': cancelTurn,
  'authoring/submit': (services, caller, { sessionId, ...input }) =>
    sessionId
      ? submitToSession(services, caller, { ...input, sessionId })
      : submitArtifact(services, caller, input),
};
