import { existsSync } from 'node:fs';
import { chown, mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import pg from 'pg';
import { startChild, untilReady, type Child } from './child.ts';
import { storedSecret } from './stored-secret.ts';

const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;

// Postgres refuses to run as root, and no other user can enter a folder under root's home.
// So it runs as nobody, and keeps the one capability that lets it reach its files.
const privileges = isRoot
  ? [
      `--reuid=${NOBODY}`,
      `--regid=${NOBODY}`,
      '--clear-groups',
      '--securebits=+no_setuid_fixup',
      '--inh-caps=-all,+dac_override',
      '--ambient-caps=+dac_override',
    ]
  : [];

/** Builds the cluster beside its place and then moves it there, so that an interrupted start leaves none. */
async function createCluster(folder: string, passwordFile: string, logFile: string): Promise<void> {
  const unfinished = `${folder}.new`;
  await rm(unfinished, { recursive: true, force: true });
  await mkdir(unfinished, { mode: 0o700 });
  if (isRoot) await chown(unfinished, NOBODY, NOBODY);
  const args = [
    '-D',
    unfinished,
    '-U',
    'tenon',
    '-A',
    'scram-sha-256',
    '--pwfile',
    passwordFile,
    '-E',
    'UTF8',
  ];
  const initdb = startChild({ program: 'initdb', args, logFile, stopSignal: 'SIGINT', privileges });
  if ((await initdb.exited) !== 0) throw initdb.failure();
  await rename(unfinished, folder);
}

/** A Postgres of Tenon's own, on loopback, behind a password. */
export async function startPostgres(dataFolder: string, port?: number): Promise<Child & { url: string }> {
  const folder = join(dataFolder, 'postgres');
  const logFile = join(dataFolder, 'postgres.log');
  const passwordFile = join(dataFolder, 'postgres.password');
  const password = storedSecret(passwordFile);
  if (!existsSync(folder)) await createCluster(folder, passwordFile, logFile);

  port ??= await getPort({ host: '127.0.0.1' });
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    max_connections: 300,
    // Compiling a plan takes longer than any of Tenon's queries does.
    jit: 'off',
    // An error's detail and statement can quote a row.
    log_error_verbosity: 'terse',
  };
  const args = [
    '-D',
    folder,
    ...Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]),
  ];
  const server = startChild({ program: 'postgres', args, logFile, stopSignal: 'SIGINT', privileges });
  const url = `postgres://tenon:${password}@127.0.0.1:${port}/postgres`;
  await untilReady(server, async () => {
    const client = new pg.Client(url);
    await client.connect();
    await client.end();
  });
  return { ...server, url };
}
