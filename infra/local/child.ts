import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import which from 'which';
import { StartError } from '../start-error.ts';

export interface ChildOptions {
  program: string;
  args: string[];
  logFile: string;
  /** The signal that asks the program to stop promptly and cleanly. */
  stopSignal: NodeJS.Signals;
  /** More options for `setpriv`. */
  privileges?: string[];
}

export interface Child {
  pid: number;
  exited: Promise<unknown>;
  /** An error that shows the end of the program's log. */
  failure(): StartError;
  stop(): Promise<void>;
}

export function findProgram(name: string): string {
  const path = which.sync(name, { nothrow: true });
  if (path) return path;
  throw new StartError(
    `Tenon needs "${name}" on PATH. Install Postgres and the Temporal CLI (for example ` +
      '`micromamba install -c conda-forge postgresql temporalio-cli`), or set DATABASE_URL and TEMPORAL_ADDRESS.',
  );
}

/** Starts a program in its own process group, so that Ctrl-C reaches Tenon first. On Linux it ends when Tenon does. */
export function startChild({ program, args, logFile, stopSignal, privileges = [] }: ChildOptions): Child {
  const command = [findProgram(program), ...args];
  if (process.platform === 'linux') command.unshift('setpriv', ...privileges, `--pdeathsig=${stopSignal}`);
  const log = openSync(logFile, 'w', 0o600);
  const child = spawn(command[0]!, command.slice(1), {
    cwd: '/',
    detached: true,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, LC_ALL: 'C' },
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  const exited = once(child, 'exit').then(([code]) => code);
  return {
    pid: child.pid!,
    exited,
    failure: () => new StartError(`${program} stopped:\n${readFileSync(logFile, 'utf8').slice(-2000)}`),
    async stop() {
      child.kill(stopSignal);
      await exited;
    },
  };
}

/** Tries `probe` until it succeeds. Fails as soon as the program ends. */
export async function untilReady(child: Child, probe: () => Promise<unknown>): Promise<void> {
  const deadline = Date.now() + 120_000;
  const ended = child.exited.then(() => true);
  for (;;) {
    try {
      return void (await probe());
    } catch {
      if (Date.now() > deadline) await child.stop();
      if (await Promise.race([ended, setTimeout(30, false)])) throw child.failure();
    }
  }
}
