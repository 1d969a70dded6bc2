import assert from 'node:assert/strict';
import { API_KEY, quoteOf, trades } from '../api.ts';
import { api, type Bench } from '../bench.ts';
import { measure, work, type Load } from '../measure.ts';
import { executor } from '../peers/executor.ts';
import type { Row } from '../table.ts';
import { outputOf, quotes } from '../tools.ts';

/** One read of the API, as each side asks for it. */
export interface Read {
  path: string;
  tool: string;
  input(turn: number): Record<string, string>;
  expected(turn: number): unknown;
}

export const quote: Read = {
  path: 'quote',
  tool: 'getQuote',
  input: (turn) => ({ symbol: `S${turn}` }),
  expected: (turn) => quoteOf(`S${turn}`),
};

export const tradesIn = (set: keyof typeof trades): Read => ({
  path: 'trades',
  tool: 'listTrades',
  input: () => ({ set }),
  expected: () => trades[set],
});

export async function directly(bench: Bench, { path, input, expected }: Read) {
  const { url } = await bench.get(api);
  return work({
    send: (turn) => bench.call(url, `/${path}?${new URLSearchParams(input(turn))}`, { 'x-api-key': API_KEY }),
    check: (reply, turn) => assert.deepEqual(JSON.parse(String(reply)), expected(turn)),
  });
}

export function throughTenon({ pid, run }: Awaited<ReturnType<typeof quotes>>, read: Read) {
  return work({
    pid,
    send: (turn) => run(read.tool, read.input(turn)),
    check: (reply, turn) => assert.deepEqual(outputOf(reply), read.expected(turn)),
  });
}

async function throughExecutor(bench: Bench, { path, tool, input, expected }: Read) {
  const peer = await bench.get(executor);
  if (!peer) return undefined;
  return work({
    pid: peer.pid,
    send: (turn) => peer.run(`${path}.${tool}`, input(turn)),
    check: (reply, turn) => assert.deepEqual(peer.outputOf(reply), expected(turn)),
  });
}

const compare = (read: Read, load: Load) => async (bench: Bench) => {
  const tenon = throughTenon(await bench.get(quotes), read);
  return measure(
    { tenon, floor: await directly(bench, read), peer: await throughExecutor(bench, read) },
    load,
  );
};

export const runRows: Row[] = [
  {
    name: 'run, 32 callers',
    by: 'perSecond',
    target: { peer: 'Executor', times: 4 },
    run: compare(quote, { callers: 32, seconds: 6, warmUpSeconds: 6 }),
  },
  {
    name: 'run, one caller',
    target: { peer: 'Executor', times: 2 },
    run: compare(quote, { seconds: 6, warmUpSeconds: 2 }),
  },
  {
    name: 'run, 1 MB reply',
    target: { peer: 'Executor', times: 4 },
    run: compare(tradesIn('1MB'), { seconds: 6 }),
  },
];
