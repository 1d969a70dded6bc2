import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import type { Constraints } from '../../sdk/contracts/extension.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import type { Exception } from '../sandbox/protocol.ts';
import type { RunEnding } from '../sandbox/run.ts';
import type { Attempt } from './attempt.ts';

const LONGEST_FIELD = 16_384;
const MOST_CAUSES = 3;
const NO_IMPORTS = 'Tool code is one module, and cannot import others.';

/** V8's whole answer to `import()`. */
const DYNAMIC_IMPORT = 'Not supported';

type Failure = Exclude<RunEnding, { type: 'returned' }>;
type Traffic = Pick<Attempt, 'session' | 'rejections'>;

const byPlatform = (code: ExecutionError['code'], message: string): ExecutionError => ({
  code,
  message,
  source: 'platform',
});

const byCode = (code: ExecutionError['code'], message: string): ExecutionError => ({
  code,
  message,
  source: 'implementation',
});

export const outputTooLarge: ExecutionError = byPlatform(
  'OUTPUT_LIMIT',
  `A run's output may be at most ${formatBytes(limits.outputBytes)}.`,
);

/** Why a run failed, redacted. Code that was only loaded has no traffic. */
export function explainEnding(ending: Failure, constraints: Constraints, traffic?: Traffic): ExecutionError {
  switch (ending.type) {
    case 'threw':
      return explainException(ending.chain, traffic);
    case 'not-json':
      return byCode('INVALID_OUTPUT', `The output is not JSON. ${present(ending.message, traffic)}`);
    case 'imports':
      return byCode('IMPLEMENTATION_ERROR', `${NO_IMPORTS} It imports "${ending.specifier}".`);
    case 'no-function':
      return byCode('IMPLEMENTATION_ERROR', 'The default export must be a function: (input, ctx) => output.');
    case 'never-settles':
      return byPlatform('TIMEOUT', 'The code waits for a promise that can never settle.');
    case 'request-flood':
      return byPlatform(
        'HTTP_CALL_LIMIT',
        `A run may make at most ${constraints.maxHttpCalls} HTTP calls (maxHttpCalls).`,
      );
    case 'request-limit':
      return byPlatform(
        'HTTP_REQUEST_INVALID',
        'The requests that a run has under way may hold at most 16 MiB.',
      );
    case 'output-limit':
      return outputTooLarge;
    case 'cpu-limit':
      return byPlatform(
        'CPU_LIMIT',
        `The code used more than its ${constraints.cpuMs} ms of CPU time (cpuMs).`,
      );
    case 'memory-limit':
      return byPlatform(
        'MEMORY_LIMIT',
        `The code used more than its ${constraints.memoryMb} MiB (memoryMb).`,
      );
    case 'timeout':
      return byPlatform('TIMEOUT', `The run took longer than its ${constraints.timeoutMs} ms (timeoutMs).`);
    case 'stopped':
      return byPlatform('CANCELLED', 'The run was cancelled.');
    case 'host-lost': {
      const after =
        traffic?.session.writeState === 'answered' ? ' after a write, so it was not run again' : '';
      return byPlatform('SANDBOX_FAILED', `The process that ran the code died${after}.`);
    }
  }
}

export function explainUnknownWrite(attempt: Attempt, constraints: Constraints): ExecutionError {
  const { ending } = attempt;
  const reason = ending.type === 'returned' ? undefined : explainEnding(ending, constraints, attempt);
  if (reason?.code === 'OUTCOME_UNKNOWN') return reason;
  const message = 'A write was sent and no reply came, so it may or may not have taken effect.';
  return {
    ...byPlatform('OUTCOME_UNKNOWN', `${message} ${reason?.message ?? ''}`.trim()),
    details: reason?.details,
  };
}

/** A long text is left out rather than cut, since a cut could leave half of something to redact. */
function present(text: string, traffic: Traffic | undefined): string {
  if (text.length > LONGEST_FIELD) return `[Left out: longer than ${formatBytes(LONGEST_FIELD)}.]`;
  return traffic?.session.redactText(text) ?? text;
}

/** Keeps the frames of the tool's own code. */
function trimStack(stack: string): string {
  const isForeign = (line: string): boolean => /^\s+at /.test(line) && !line.includes('tool.js');
  return stack
    .split('\n')
    .filter((line) => !isForeign(line))
    .join('\n');
}

/** A failed request keeps its code and source for as long as it is the exception, or one of its causes. */
function explainException(chain: Exception[], traffic: Traffic | undefined): ExecutionError {
  const [thrown, ...causes] = chain.slice(0, 1 + MOST_CAUSES).map(({ name, message, stack }) => ({
    name: present(name, traffic),
    message: present(message, traffic),
    stack: stack && trimStack(present(stack, traffic)),
  }));
  const { name = 'Error', message, stack } = thrown ?? {};
  const rejection = chain.map(({ requestId }) => traffic?.rejections.get(requestId!)).find(Boolean);
  return {
    code: 'IMPLEMENTATION_ERROR',
    source: 'implementation',
    ...rejection,
    message: message === DYNAMIC_IMPORT ? `${message}. ${NO_IMPORTS}` : message || `The code threw ${name}.`,
    details: { ...rejection?.details, name, stack, causes: causes.length > 0 ? causes : undefined },
  };
}
