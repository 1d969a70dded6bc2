import { pino, type Logger } from 'pino';
import type { Settings } from './config.ts';

/** Keeps what explains an error. Its other fields may quote a row or a request, secrets included. */
function describeError(error: unknown): unknown {
  if (!(error instanceof Error)) return { type: typeof error };
  const { name, message, stack, cause, code } = error as Error & { code?: unknown };
  return { type: name, code, message, stack, cause: cause ? describeError(cause) : undefined };
}

/** JSON lines on standard error. Log an error as `{ error }`. */
export function createLog(settings: Settings): Logger {
  return pino({ level: settings.TENON_LOG_LEVEL, serializers: { error: describeError } }, process.stderr);
}
