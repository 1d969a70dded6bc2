import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import getPort from 'get-port';
import { API_KEY, describeApi } from '../api.ts';
import { api, type Bench } from '../bench.ts';
import { findPeer } from './install.ts';

/** Executor's daemon, with the API imported and its key saved. Nothing if it cannot be run. */
export async function executor(bench: Bench) {
  const folder = findPeer('executor');
  if (!folder) return undefined;
  const port = await getPort({ host: '127.0.0.1' });
  const args = ['daemon', 'run', '--foreground', '--port', String(port), '--hostname', '127.0.0.1'];
  // The program itself, so that its launcher's memory is not held against it.
  const program = join(folder, `node_modules/executor-linux-${process.arch}/bin/executor`);
  const child = spawn(program, args, {
    cwd: bench.folder,
    stdio: 'ignore',
    env: {
      HOME: bench.folder,
      NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
      DO_NOT_TRACK: '1',
      EXECUTOR_DISABLE_INTEGRATIONS_FETCH: '1',
      EXECUTOR_DATA_DIR: join(bench.folder, 'executor'),
    },
  });
  const exited = once(child, 'exit');
  bench.resources.defer(async () => void (child.kill('SIGKILL') && (await exited)));

  const origin = `http://127.0.0.1:${port}`;
  const post = (path: string, body: string) => bench.call(origin, `/api/${path}`, {}, body);
  const importOf = (slug: string, value: string) => JSON.stringify({ slug, spec: { kind: 'blob', value } });
  while (!(await fetch(origin).catch(() => undefined))) {
    if (await Promise.race([exited, setTimeout(100)])) throw new Error('Executor did not start.');
  }
  await post('openapi/specs', importOf('quotes', describeApi((await bench.get(api)).url)));
  const connection = { owner: 'org', name: 'main', integration: 'quotes', template: 'apikey-0' };
  await post('connections', JSON.stringify({ ...connection, value: API_KEY }));

  return {
    pid: child.pid!,
    post,
    importOf,
    run(tool: string, input: object) {
      const code = `return await tools.quotes.org.main.${tool}(${JSON.stringify(input)})`;
      return post('executions', JSON.stringify({ code }));
    },
    /** A call that failed is answered with 200 too, and then has no data. */
    outputOf: (reply: Buffer) => JSON.parse(String(reply)).structured?.result?.data ?? String(reply),
  };
}
