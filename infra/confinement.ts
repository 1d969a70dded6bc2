import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { promisify } from 'node:util';
import type { Logger } from 'pino';
import which from 'which';
import type { Settings } from './config.ts';
import { StartError } from './start-error.ts';

export interface Command {
  file: string;
  args: string[];
}

/** What a confined program sees besides the system's libraries. Paths that do not exist are left out. */
export interface View {
  readable?: string[];
  writable?: string[];
}

/** Starts programs with no network and no view of other processes, the data folder or the rest of the disk. */
export interface Confinement {
  /** False where the operator has waived confinement, or a local stack runs without it. */
  active: boolean;
  /** The command to spawn in place of this one. Spawn it with only the environment that it needs. */
  confine(command: Command, view?: View): Command;
}

const SYSTEM_LIBRARIES = ['/lib', '/lib64', '/usr/lib', '/usr/lib64', '/usr/local/lib', '/etc/ld.so.cache'];
const NOBODY = '65534';
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/;

const unconfined: Confinement = { active: false, confine: (command) => command };

function bubblewrap(program: string, dataFolder: string): Confinement {
  return {
    active: true,
    confine({ file, args }, { readable = [], writable = [] } = {}) {
      // A program from conda-forge or a tarball keeps its libraries beside its own folder.
      const visible = [...SYSTEM_LIBRARIES, join(dirname(file), '../lib'), file, ...readable];
      const holdsData = existsSync(dataFolder) && visible.some((path) => dataFolder.startsWith(path + sep));
      const options = [
        ['--unshare-all', '--unshare-user', '--uid', NOBODY, '--gid', NOBODY, '--cap-drop', 'ALL'],
        ['--die-with-parent', '--new-session', '--hostname', 'sandbox', '--chdir', '/'],
        ['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
        ...visible.map((path) => ['--ro-bind-try', path, path]),
        holdsData ? ['--tmpfs', dataFolder] : [],
        ...writable.map((path) => ['--bind-try', path, path]),
        ['--remount-ro', '/'],
      ];
      return { file: program, args: [...options.flat(), '--', file, ...args] };
    },
  };
}

/** Confinement that has been seen to work here, or the reason that there is none. */
async function tryBubblewrap(dataFolder: string): Promise<Confinement | string> {
  if (process.platform !== 'linux') return 'bubblewrap runs only on Linux';
  const program = await which('bwrap', { nothrow: true });
  if (!program) return 'bwrap is not on PATH';
  const confinement = bubblewrap(program, dataFolder);
  const { file, args } = confinement.confine({ file: process.execPath, args: ['--version'] });
  return promisify(execFile)(file, args, { env: {} }).then(
    () => confinement,
    (error: Error & { stderr?: string }) => error.stderr?.trim() || error.message,
  );
}

/** Without confinement, only a process that runs everything, for this machine alone, may start. */
export async function chooseConfinement(
  settings: Settings,
  runsEverything: boolean,
  log: Pick<Logger, 'warn'>,
): Promise<Confinement> {
  if (settings.TENON_CONFINEMENT === 'off') {
    log.warn('TENON_CONFINEMENT is off: tool code is isolated, but its process is not confined.');
    return unconfined;
  }
  const found = await tryBubblewrap(settings.TENON_DATA_DIR);
  if (typeof found !== 'string') return found;
  const problem = `Tenon cannot confine the process that runs tool code (${found}).`;
  const hosts = [settings.TENON_HOST, new URL(settings.TENON_PUBLIC_URL).hostname];
  if (runsEverything && hosts.every((host) => LOOPBACK.test(host))) {
    log.warn(`${problem} It starts all the same, because only this machine can reach it.`);
    return unconfined;
  }
  throw new StartError(
    `${problem} Install bubblewrap and allow user namespaces (SECURITY.md says how, also for containers), ` +
      'or set TENON_CONFINEMENT=off to run without it.',
  );
}
