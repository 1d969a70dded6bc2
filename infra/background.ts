import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import { TenonError } from '../sdk/contracts/error.ts';
import type { Job, Outcome } from './background-thread.ts';

const DEADLINE_SECONDS = 30;
const MEMORY_MIB = 1024;
const IDLE_MS = 60_000;

type Pool = () => Promise<Piscina<Job, Outcome>>;

/** It has threads only while there is work, and for a minute after. */
function poolOf(options: ConstructorParameters<typeof Piscina>[0]): Pool {
  const usual = {
    filename: moduleBeside(import.meta.url, 'background-thread'),
    minThreads: 0,
    maxThreads: Math.min(Math.max(availableParallelism(), 2), 4),
    idleTimeout: IDLE_MS,
    // On Linux the threads then give way to the one that serves requests.
    niceIncrement: 5,
  };
  let pool: ReturnType<Pool> | undefined;
  return () => (pool ??= import('piscina').then(({ Piscina }) => new Piscina({ ...usual, ...options })));
}

const forDocuments = poolOf({
  maxQueue: 64,
  // Parsing makes many short-lived objects, and the default nursery would copy them over and over.
  resourceLimits: { maxOldGenerationSizeMb: MEMORY_MIB, maxYoungGenerationSizeMb: 192 },
});

// A run must not wait behind an import, or be refused after its write.
const forRuns = poolOf({});

type Task = (input: never) => unknown;
type OnThread<Work extends Task> = (
  input: Parameters<Work>[0],
  signal?: AbortSignal,
) => Promise<Awaited<ReturnType<Work>>>;

function onThread<Work extends Task>(pool: Pool, module: string, name: string): OnThread<Work> {
  return async (input, signal): Promise<Awaited<ReturnType<Work>>> => {
    const outcome = await (await pool()).run({ module, name, input }, { signal });
    if ('value' in outcome) return outcome.value as Awaited<ReturnType<Work>>;
    const { code, message, issues } = outcome.refusal;
    throw new TenonError(code, message, { issues });
  };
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
export function inBackground<Work extends Task>(
  module: string,
  name: string,
): (input: Parameters<Work>[0]) => Promise<Awaited<ReturnType<Work>>> {
  const run = onThread<Work>(forDocuments, module, name);
  return (input) =>
    run(input, AbortSignal.timeout(DEADLINE_SECONDS * 1000)).catch((error: Error) => {
      throw toRefusal(error);
    });
}

/** The same for the large values of a tool's run, whose own limits bound the work. */
export function besideRun<Work extends Task>(module: string, name: string): OnThread<Work> {
  return onThread<Work>(forRuns, module, name);
}

/** The URL of a module beside another, with the extension that it has in a checkout or in the built package. */
export function moduleBeside(moduleUrl: string, name: string): string {
  return new URL(name + moduleUrl.slice(moduleUrl.lastIndexOf('.')), moduleUrl).href;
}
