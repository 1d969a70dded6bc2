import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import getPort from 'get-port';
import pg from 'pg';
import { startProcess, type ProcessRole } from '../../infra/cli/process.ts';
import type { Environment } from '../../infra/config.ts';
import { newId, newToken } from '../../infra/ids.ts';
import { packageRoot } from '../../infra/package-root.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { Tenon } from '../../sdk/index.ts';

async function administer(statement: string) {
  const client = new pg.Client(process.env.TEST_DATABASE_URL);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** An empty database, a task queue and keys: all that the processes of one installation share. */
export async function createInstallation(settings: Environment = {}) {
  const name = newId('test');
  await administer(`create database ${name}`);
  const environment: Environment = {
    DATABASE_URL: new URL(name, process.env.TEST_DATABASE_URL).href,
    TEMPORAL_ADDRESS: process.env.TEST_TEMPORAL_ADDRESS,
    TENON_TASK_QUEUE: name,
    TENON_MASTER_KEY: newToken('master'),
    TENON_OWNER_KEY: newToken('owner'),
    TENON_LOG_LEVEL: 'error',
    ...settings,
  };
  return { environment, drop: () => administer(`drop database ${name} with (force)`) };
}

function clientsOf(environment: Environment) {
  const url = `http://127.0.0.1:${environment.TENON_PORT}`;
  const ownerKey = environment.TENON_OWNER_KEY!;
  return {
    url,
    ownerKey,
    environment,
    // A stack that was started before prints no key.
    owner: new Tenon({ url, token: ownerKey ?? 'unknown' }),
    client: (token: string) => new Tenon({ url, token }),
    /** Calls an operation over plain REST, and answers whatever the status. */
    async post(name: string, body: unknown, token = ownerKey) {
      const reply = await fetch(`${url}/api/${name}`, {
        method: 'POST',
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: stringifyJson(body),
      });
      return { status: reply.status, headers: reply.headers, body: parseJson(await reply.text()) };
    },
  };
}

async function withPort(environment: Environment): Promise<Environment> {
  return {
    ...environment,
    TENON_PORT: environment.TENON_PORT ?? String(await getPort({ host: '127.0.0.1' })),
  };
}

/** One more Tenon in this process, on an installation that exists. */
export async function joinTenon(settings: Environment, roles: ProcessRole[] = ['api', 'worker']) {
  const environment = await withPort(settings);
  const running = await startProcess(environment, roles);
  return { ...running, ...clientsOf(environment) };
}

/** A whole Tenon in this process, on its own database. Start one for a test file, and `stop` it after. */
export async function startTenon(settings: Environment = {}, roles?: ProcessRole[]) {
  const installation = await createInstallation(settings);
  const running = await joinTenon(installation.environment, roles);
  return {
    ...running,
    async stop() {
      await running[Symbol.asyncDispose]();
      await installation.drop();
    },
  };
}

export type TestTenon = Awaited<ReturnType<typeof startTenon>>;

/** `tenon <command>` as a process of its own, for tests that kill one. Resolves once it is ready. */
export async function spawnTenon(command: 'start' | ProcessRole, settings: Environment) {
  const environment = await withPort(settings);
  const { PATH, HOME, NODE_EXTRA_CA_CERTS, NODE_COMPILE_CACHE } = process.env;
  const child = spawn(process.execPath, [join(packageRoot, 'infra/cli/main.ts'), command], {
    env: { PATH, HOME, NODE_EXTRA_CA_CERTS, NODE_COMPILE_CACHE, ...environment },
  });
  const exited = once(child, 'close');
  let output = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        if (output.includes('Tenon is ready')) resolve();
      });
    }
    void exited.then(() => reject(new Error(output)));
  });
  return {
    ...clientsOf({ TENON_OWNER_KEY: /Owner key +(\S+)/.exec(output)?.[1], ...environment }),
    pid: child.pid!,
    output: () => output,
    /** Resolves with the exit code. */
    async kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
