import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import { TenonError } from '../sdk/contracts/error.ts';
import type { Job, Outcome } from './background-thread.ts';

const DEADLINE_SECONDS = 30;
const MEMORY_MIB = 1024;
const IDLE_MS = 60_000;

let pool: Promise<Piscina<Job, Outcome>> | undefined;

async function startPool(): Promise<Piscina<Job, Outcome>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: moduleBeside(import.meta.url, 'background-thread'),
    minThreads: 0,
    maxThreads: Math.min(Math.max(availableParallelism(), 2), 4),
    maxQueue: 64,
    idleTimeout: IDLE_MS,
    // Parsing makes many short-lived objects, and the default nursery would copy them over and over.
    resourceLimits: { maxOldGenerationSizeMb: MEMORY_MIB, maxYoungGenerationSizeMb: 192 },
  });
}

function toRefusal(error: Error & { code?: string }): Error {
  if (error.name === 'AbortError') {
    return new TenonError(
      'LIMIT_EXCEEDED',
      `Reading this took longer than the limit of ${DEADLINE_SECONDS} s.`,
    );
  }
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') {
    return new TenonError(
      'LIMIT_EXCEEDED',
      `Reading this took more memory than the limit of ${MEMORY_MIB} MiB.`,
    );
  }
  if (!/queue is at limit/.test(error.message)) return error;
  return new TenonError('RATE_LIMITED', 'Too many large documents are being read.', { retryAfter: 5 });
}

/**
 * Makes a function run on another thread, so that heavy parsing holds up no request. `module` is the URL of
 * a module that exports `name`; the argument and the result are copied, and a `TenonError` stays one.
 */
export function inBackground<Task extends (input: never) => unknown>(
  module: string,
  name: string,
): (input: Parameters<Task>[0]) => Promise<Awaited<ReturnType<Task>>> {
  return async (input): Promise<Awaited<ReturnType<Task>>> => {
    const threads = await (pool ??= startPool());
    const signal = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
    const outcome = await threads.run({ module, name, input }, { signal }).catch((error: Error) => {
      throw toRefusal(error);
    });
    if ('value' in outcome) return outcome.value as Awaited<ReturnType<Task>>;
    const { code, message, issues } = outcome.refusal;
    throw new TenonError(code, message, { issues });
  };
}

/** The URL of a module beside another, with the extension that it has in a checkout or in the built package. */
export function moduleBeside(moduleUrl: string, name: string): string {
  return new URL(name + moduleUrl.slice(moduleUrl.lastIndexOf('.')), moduleUrl).href;
}
