import { newId } from '../../infra/ids.ts';
import { TenonError, type Issue } from '../../sdk/contracts/error.ts';
import { defaultConstraints } from '../../sdk/contracts/extension.ts';
import type { RunResult } from '../sandbox/run.ts';
import type { Sandbox, StartRun } from '../sandbox/sandbox.ts';
import { explainEnding } from './explain.ts';

/** Roomy, since a check is no promise about a contract's limits. The tests make that one. */
const constraints = { ...defaultConstraints, cpuMs: 1000, timeoutMs: 20_000, memoryMb: 128 };

/**
 * Loads the module in the sandbox, with no network, and says why it could not run: its syntax, an import, a
 * top level that fails, or no default function. Checks by one `author` share one tenant's part of the sandbox.
 */
export async function checkCode(
  { sandbox }: { sandbox: Sandbox },
  code: string,
  author = '',
): Promise<Issue[]> {
  using admission = sandbox.admit(`check:${author}`);
  const job = { ...constraints, program: newId('check'), code, context: '{}' };
  const load = (start: StartRun): Promise<RunResult> => start(job, () => {}).result;
  let { ending } = await admission.together(load);
  if (ending.type === 'host-lost') ({ ending } = await admission.apart(load));
  if (ending.type === 'returned') return [];
  if (ending.type === 'host-lost')
    throw new TenonError('UNAVAILABLE', 'The sandbox died while it loaded the code.');
  const { message, details } = explainEnding(ending, constraints);
  const kind = details?.name === 'SyntaxError' ? 'syntax' : ending.type.replace('-', '_');
  return [{ path: 'artifact.code', code: kind, message: details ? `${details.name}: ${message}` : message }];
}
