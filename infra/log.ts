import { AsyncLocalStorage } from 'node:async_hooks';
import { pino, stdTimeFunctions, type Logger } from 'pino';
import type { Settings } from './config.ts';
import type { Facts } from './telemetry/observe.ts';

export type LogFields = Facts & { traceId?: string };

/** What every line says that is written for the current request or activity. */
export const logFields: AsyncLocalStorage<LogFields> = new AsyncLocalStorage();

export function addLogFields(fields: LogFields): void {
  Object.assign(logFields.getStore() ?? {}, fields);
}

/** Keeps what explains an error. Its other fields may quote a row or a request, secrets included. */
function describeError(error: unknown): unknown {
  if (!(error instanceof Error)) return { type: typeof error };
  const { name, message, stack, cause, code } = error as Error & { code?: unknown };
  return { type: name, code, message, stack, cause: cause ? describeError(cause) : undefined };
}

/** JSON lines on standard error. Log an error as `{ error }`. */
export function createLog(settings: Settings): Logger {
  return pino(
    {
      level: settings.TENON_LOG_LEVEL,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { error: describeError },
      mixin: () => ({ ...logFields.getStore() }),
    },
    process.stderr,
  );
}
