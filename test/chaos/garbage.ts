import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { WebSocket } from 'ws';

export const INSPECTED = { NODE_OPTIONS: '--inspect=127.0.0.1:0' };

/** Freed pages go back to the system a little after a collection. */
const SETTLE_MS = 1500;
const COLLECT = JSON.stringify({ id: 0, method: 'HeapProfiler.collectGarbage' });

/** Has every thread of an `INSPECTED` process collect its garbage. The process's output names its inspector. */
export async function garbageCollectorOf(output: string) {
  const socket = new WebSocket(/ws:\/\/127\.0\.0\.1:\S+/.exec(output)![0]);
  const send = (method: string, params: object) => socket.send(JSON.stringify({ id: 1, method, params }));
  const threads: string[] = [];
  socket.on('message', (data) => {
    const { method, params } = JSON.parse(String(data));
    if (method === 'NodeWorker.attachedToWorker') threads.push(params.sessionId);
  });
  await once(socket, 'open');
  send('NodeWorker.enable', { waitForDebuggerOnStart: false });
  return async () => {
    socket.send(COLLECT);
    for (const sessionId of threads) send('NodeWorker.sendMessageToWorker', { sessionId, message: COLLECT });
    await setTimeout(SETTLE_MS);
  };
}
