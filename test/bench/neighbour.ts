import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'undici';
import type { Call } from './bench.ts';

export interface Nuisance {
  call: Call;
  /** Each calls again as soon as it has an answer, even a refusal. */
  callers: number;
  /** What the start of a reply holds when the work was done. */
  sign: string;
}

/** Another tenant at work. It has a process of its own, so that its replies do not hold up the stopwatch. */
export async function beside<Result>(nuisance: Nuisance, timed: () => Promise<Result>) {
  const child = fork(import.meta.filename, { execArgv: [] });
  try {
    child.send(nuisance);
    await once(child, 'message');
    const result = await timed();
    child.send('count');
    const [{ done, refused }] = await once(child, 'message');
    assert(done > 0, 'The neighbour got nothing done.');
    return { result, done, refused };
  } finally {
    child.kill();
  }
}

async function pester({ call: [origin, path, headers, body], callers, sign }: Nuisance) {
  const counts = { done: 0, refused: 0 };
  process.on('message', () => process.send!(counts));
  const options = {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: Buffer.from(body!),
  };
  async function caller() {
    for (;;) {
      const reply = await request(origin + path, options);
      let start: string | undefined;
      for await (const chunk of reply.body) start ??= chunk.toString('utf8', 0, 1000);
      if (reply.statusCode === 429) counts.refused++;
      else if (start?.includes(sign)) counts.done++;
    }
  }
  process.send!('started');
  await Promise.all(Array.from({ length: callers }, caller));
}

if (import.meta.main) process.once('message', pester).once('disconnect', () => process.exit());
