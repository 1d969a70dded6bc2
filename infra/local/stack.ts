import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readSettings, type Environment } from '../config.ts';
import type { Child } from './child.ts';
import { startPostgres } from './postgres.ts';
import { storedSecret } from './stored-secret.ts';
import { startTemporal } from './temporal.ts';

export interface LocalServices extends AsyncDisposable {
  /** The given environment, with the addresses and the key of whatever it did not name. */
  environment: Environment;
  /** Resolves, with the reason, if one of the services ends. */
  failed: Promise<Error>;
}

const DEFAULT_PORT = 4400;
const TEMPORAL_UI_PORT = 8233;

/** Starts, in the data folder, whichever of Postgres and Temporal the environment does not name. */
export async function startLocalServices(given: Environment): Promise<LocalServices> {
  const settings = readSettings(given);
  const folder = settings.TENON_DATA_DIR;
  const environment = { ...given };
  const children: Child[] = [];
  const stop = async (): Promise<void> => void (await Promise.all(children.map((child) => child.stop())));

  if (!settings.DATABASE_URL || !settings.TEMPORAL_ADDRESS || !settings.TENON_MASTER_KEY) {
    await mkdir(folder, { recursive: true, mode: 0o700 });
  }
  environment.TENON_MASTER_KEY ||= storedSecret(join(folder, 'master.key'));

  async function postgres(): Promise<void> {
    if (settings.DATABASE_URL) return;
    const server = await startPostgres(folder);
    children.push(server);
    environment.DATABASE_URL = server.url;
  }

  async function temporal(): Promise<void> {
    if (settings.TEMPORAL_ADDRESS) return;
    // Stacks that run side by side leave the well-known port to the default one.
    const server = await startTemporal(
      folder,
      settings.TENON_PORT === DEFAULT_PORT ? { ui: TEMPORAL_UI_PORT } : {},
    );
    children.push(server);
    // A namespace, a key or TLS in the shell is meant for some other Temporal.
    for (const name of Object.keys(environment)) if (name.startsWith('TEMPORAL_')) delete environment[name];
    environment.TEMPORAL_ADDRESS = server.address;
    environment.TENON_TEMPORAL_UI_URL ||= server.uiUrl;
  }

  try {
    // Postgres goes first: it refuses a folder that another stack is using, and Temporal would not.
    await postgres();
    await temporal();
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    environment,
    failed: Promise.race(children.map((child) => child.exited.then(child.failure))),
    [Symbol.asyncDispose]: stop,
  };
}
