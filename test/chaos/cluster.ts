import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import getPort from 'get-port';
import type { Environment } from '../../infra/config.ts';
import { newToken } from '../../infra/ids.ts';
import { startPostgres } from '../../infra/local/postgres.ts';
import { startTemporal } from '../../infra/local/temporal.ts';
import { familyOf, readOrEmpty } from '../support/processes.ts';
import { spawnTenon } from '../support/stack.ts';

export const FAULTS = [
  'api 0',
  'api 1',
  'worker 0',
  'worker 1',
  'sandbox hosts',
  'postgres',
  'temporal',
] as const;
export type Fault = (typeof FAULTS)[number];

/** A load balancer with no health checks: each connection goes to the next port. */
async function startBalancer(ports: number[]) {
  let count = 0;
  const server = createServer((socket) => {
    pipeline(socket, connect(ports[count++ % ports.length], '127.0.0.1'), socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => void server.close(),
  };
}

/** Two API processes and two workers, on a Postgres and a Temporal of their own, all on loopback. */
export async function startCluster(settings: Environment) {
  const folder = await mkdtemp(join(tmpdir(), 'tenon-chaos-'));
  const [postgresPort, temporalPort, ...apiPorts] = [
    await getPort(),
    await getPort(),
    await getPort(),
    await getPort(),
  ];
  let postgres = await startPostgres(folder, postgresPort);
  let temporal = await startTemporal(folder, { server: temporalPort });
  const balancer = await startBalancer(apiPorts);
  const environment = {
    ...settings,
    DATABASE_URL: postgres.url,
    TEMPORAL_ADDRESS: temporal.address,
    TENON_PUBLIC_URL: balancer.url,
    TENON_MASTER_KEY: newToken('master'),
    TENON_OWNER_KEY: newToken('owner'),
  };

  const everStarted: Awaited<ReturnType<typeof spawnTenon>>[] = [];
  const running = new Map<string, (typeof everStarted)[number]>();
  async function spawn(name: string) {
    const [role, index] = name.split(' ') as ['api' | 'worker', string];
    const started = await spawnTenon(role, { ...environment, TENON_PORT: String(apiPorts[Number(index)]) });
    everStarted.push(started);
    running.set(name, started);
  }
  await Promise.all(FAULTS.slice(0, 4).map(spawn));

  const serviceLogs: string[] = [];
  const readServiceLogs = () =>
    ['postgres.log', 'temporal.log'].map((name) => readOrEmpty(join(folder, name)));
  function killSandboxHosts() {
    const isHost = (pid: number) => /^[^\0]*node\0.*sandbox-host/.test(readOrEmpty(`/proc/${pid}/cmdline`));
    for (const pid of [...running.values()].flatMap(({ pid }) => familyOf(pid)))
      if (isHost(pid)) process.kill(pid, 'SIGKILL');
  }

  return {
    url: balancer.url,
    ownerKey: environment.TENON_OWNER_KEY,
    environment,
    running,
    logs: () =>
      [...serviceLogs, ...readServiceLogs(), ...everStarted.map(({ output }) => output())].join('\n'),
    /** Ends a part without warning, and resolves once it is back. */
    async inflict(fault: Fault) {
      if (fault === 'sandbox hosts') return killSandboxHosts();
      if (fault !== 'postgres' && fault !== 'temporal') {
        const exitCode = await running.get(fault)!.kill();
        if (exitCode !== null)
          throw new Error(`${fault} had ended by itself:\n${running.get(fault)!.output().slice(-3000)}`);
        return spawn(fault);
      }
      serviceLogs.push(...readServiceLogs());
      // SIGQUIT is Postgres's own crash: it writes nothing more, and recovers from its log at the next start.
      const [{ pid, exited }, signal] = fault === 'postgres' ? [postgres, 'SIGQUIT'] : [temporal, 'SIGKILL'];
      process.kill(pid, signal);
      await exited;
      if (fault === 'postgres') postgres = await startPostgres(folder, postgresPort);
      else temporal = await startTemporal(folder, { server: temporalPort });
    },
    async stop() {
      await Promise.all([...running.values()].map((each) => each.kill()));
      balancer.close();
      await Promise.all([postgres.stop(), temporal.stop()]);
      await rm(folder, { recursive: true, force: true });
    },
  };
}
