import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { API_KEY } from '../api.ts';
import { api, tenon, type Bench } from '../bench.ts';
import { overHttp, scriptedModel } from '../turns.ts';
import { findPeer } from './install.ts';

const SOURCE = join(import.meta.dirname, 'ai-sdk');

async function startServer(bench: Bench, program: string, settings = {}) {
  const child = fork(program, {
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    env: {
      NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
      API_URL: (await bench.get(api)).url,
      API_KEY,
      ...(await bench.get(scriptedModel)).settings(),
      ...settings,
    },
  });
  const exited = once(child, 'exit');
  bench.resources.defer(async () => void (child.kill('SIGKILL') && (await exited)));
  const [port] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
  if (!port) throw new Error(`${program} did not start.`);
  return overHttp(bench, { url: `http://127.0.0.1:${port}`, pid: child.pid! });
}

/** The floor: the Vercel AI SDK's loop in a server of its own, with nothing stored. */
export const plainAiSdk = (bench: Bench) => startServer(bench, join(SOURCE, 'plain.ts'));

/** The same loop under Temporal's plug-in, on Tenon's Temporal server. Nothing if it cannot be run. */
export async function temporalAiSdk(bench: Bench) {
  const folder = findPeer('temporal-ai-sdk');
  if (!folder) return undefined;
  // There its imports find the peer's packages, and not Tenon's.
  await cp(SOURCE, join(folder, 'server'), { recursive: true });
  const [, address] = /^ +Temporal +(\S+:\d+)$/m.exec((await bench.get(tenon)).output())!;
  return startServer(bench, join(folder, 'server/durable.ts'), { TEMPORAL_ADDRESS: address });
}
