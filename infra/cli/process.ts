import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { ensureFirstAccount } from '../../activities/accounts/first-account.ts';
import { createServices, type Services } from '../../activities/services.ts';
import { readSettings, type Environment } from '../config.ts';
import { chooseConfinement } from '../confinement.ts';
import { connectDatabase } from '../database/database.ts';
import { migrate } from '../database/migrate.ts';
import { listenForNotifications } from '../database/notifications.ts';
import { createLog } from '../log.ts';
import { StartError, unreachable } from '../start-error.ts';
import { startTelemetry } from '../telemetry/start.ts';
import { connectClient, connectWorker } from '../temporal/connection.ts';

export type ProcessRole = 'api' | 'worker';

export interface TenonProcess extends AsyncDisposable {
  services: Services;
  accountId: string;
  /** The first account's key, when this start generated it. */
  ownerKey?: string;
  /** Resolves, with the reason, if the process cannot go on. */
  failed: Promise<unknown>;
}

const REQUIRED = ['DATABASE_URL', 'TEMPORAL_ADDRESS', 'TENON_MASTER_KEY'] as const;

/** Puts the parts of one process together, on a Postgres and a Temporal that are already running. */
export async function startProcess(environment: Environment, roles: ProcessRole[]): Promise<TenonProcess> {
  const settings = readSettings(environment);
  const missing = REQUIRED.filter((name) => !settings[name]);
  if (missing.length > 0)
    throw new StartError(`Set ${missing.join(', ')}, or run everything with "tenon start".`);
  // Node gives up on each of a host's addresses but the last after 250 ms, which a distant server does not meet.
  setDefaultAutoSelectFamilyAttemptTimeout(2000);
  const log = createLog(settings);
  const confinement = await chooseConfinement(settings, roles.length > 1, log);
  await using resources = new AsyncDisposableStack();

  const url = settings.DATABASE_URL!;
  const { db, prepared, dropConnections, close } = connectDatabase(url, settings.TENON_DATABASE_POOL, log);
  const notifications = await listenForNotifications(url, log, dropConnections).catch(
    unreachable('DATABASE_URL'),
  );
  resources.defer(notifications.close);
  resources.defer(close);
  await migrate(db);

  const temporal = roles.includes('worker')
    ? await connectWorker(environment, log).catch(unreachable('TEMPORAL_ADDRESS'))
    : connectClient(environment);
  resources.defer(temporal.close);

  const platform = { settings, log, confinement, db, prepared, notifications, temporal: temporal.client };
  await startTelemetry(platform, resources);
  const services = await createServices(platform, resources);

  const failed = Promise.withResolvers<unknown>();
  if (temporal.native) {
    const { startWorker } = await import('../../workers/temporal-worker.ts');
    resources.use(await startWorker(services, temporal.native)).ended.catch(failed.resolve);
  }
  // A generated key is shown once, so it is made only when nothing else can fail.
  const prepareAccount = (): ReturnType<typeof ensureFirstAccount> => ensureFirstAccount(platform);
  let account = settings.TENON_OWNER_KEY ? await prepareAccount() : undefined;
  if (roles.includes('api')) {
    const { startApi } = await import('../../api/server.ts');
    resources.use(await startApi(services));
  }
  account ??= await prepareAccount();

  const running = resources.move();
  return {
    services,
    ...account,
    failed: failed.promise,
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
