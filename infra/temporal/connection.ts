import { Client, Connection } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import type { NativeConnection } from '@temporalio/worker';
import type { Logger } from 'pino';
import type { Environment } from '../config.ts';

export interface TemporalConnection {
  client: Client;
  /** Present when this process runs a worker. */
  native?: NativeConnection;
  close(): Promise<void>;
}

function readOptions(environment: Environment): ReturnType<typeof loadClientConnectConfig> {
  const variables = Object.entries(environment).filter(
    ([name, value]) => name.startsWith('TEMPORAL_') && value,
  );
  return loadClientConnectConfig({
    overrideEnvVars: Object.fromEntries(variables) as Record<string, string>,
  });
}

/** Connects on first use, so that an API process starts, and serves runs, while Temporal is down. */
export function connectClient(environment: Environment): TemporalConnection {
  const { connectionOptions, namespace } = readOptions(environment);
  const connection = Connection.lazy(connectionOptions);
  return { client: new Client({ connection, namespace }), close: () => connection.close() };
}

let isRuntimeInstalled = false;

/** The client shares the worker's connection, which lets a workflow start here with no hop through a queue. */
export async function connectWorker(environment: Environment, log: Logger): Promise<TemporalConnection> {
  const { DefaultLogger, NativeConnection, Runtime, makeTelemetryFilterString } =
    await import('@temporalio/worker');
  if (!isRuntimeInstalled) {
    Runtime.install({
      shutdownSignals: [],
      logger: new DefaultLogger('WARN', ({ message, meta }) =>
        log.warn({ ...meta, source: 'temporal' }, message),
      ),
      telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'ERROR' }), forward: {} } },
    });
    isRuntimeInstalled = true;
  }
  const { connectionOptions, namespace } = readOptions(environment);
  const native = await NativeConnection.connect(connectionOptions);
  return { client: new Client({ connection: native, namespace }), native, close: () => native.close() };
}
