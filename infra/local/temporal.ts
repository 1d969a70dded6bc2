import { join } from 'node:path';
import getPort from 'get-port';
import { searchAttributeNames } from '../temporal/outbox.ts';
import { startChild, untilReady, type Child } from './child.ts';

const dynamicConfig = {
  // As shipped, the server waits 50 ms before each task hop.
  'history.transferProcessorMaxPollRPS': 1000,
  'system.enableActivityEagerExecution': true,
  'system.enableEagerWorkflowStart': true,
  'matching.enableFairness': true,
  // One process has nothing to gain from partitions, and would forward tasks between them.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // The CLI turns this on for tests. It costs a dozen reads of the database for each workflow.
  'system.forceSearchAttributesCacheRefreshOnRead': false,
};

export interface LocalTemporal extends Child {
  address: string;
  uiUrl: string;
}

/** A Temporal server of Tenon's own, with its UI, on loopback. */
export async function startTemporal(
  dataFolder: string,
  ports: { server?: number; ui?: number } = {},
): Promise<LocalTemporal> {
  const host = '127.0.0.1';
  const port = ports.server ?? (await getPort({ host }));
  const uiPort = await getPort({ host, port: ports.ui });
  const args = [
    ['server', 'start-dev', '--ip', host, '--port', String(port), '--ui-port', String(uiPort)],
    ['--db-filename', join(dataFolder, 'temporal.db')],
    ['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=FULL'],
    ...searchAttributeNames.map((name) => ['--search-attribute', `${name}=Keyword`]),
    ...Object.entries(dynamicConfig).map(([name, value]) => ['--dynamic-config-value', `${name}=${value}`]),
  ].flat();
  const logFile = join(dataFolder, 'temporal.log');
  const server = startChild({ program: 'temporal', args, logFile, stopSignal: 'SIGINT' });

  const uiUrl = `http://${host}:${uiPort}`;
  await untilReady(server, async () => {
    const reply = await fetch(`${uiUrl}/api/v1/namespaces/default/search-attributes`);
    if (!(await reply.text()).includes(searchAttributeNames[0])) throw new Error('not ready');
  });
  return { ...server, address: `${host}:${port}`, uiUrl };
}
