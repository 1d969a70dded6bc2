import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { newToken } from '../../../infra/ids.ts';
import { startStack, type Bench } from '../bench.ts';
import { summarise } from '../measure.ts';
import type { Row } from '../table.ts';
import { extension, importQuotes, publish } from '../tools.ts';
import { canReadUsage, residentMb } from '../usage.ts';
import { quote, throughTenon } from './runs.ts';

const STARTS = 3;
const READY_MS = 5000;
const IDLE_SECONDS = 15;
const IDLE_MB = 600;

async function timed<Result>(times: number[], action: () => Promise<Result>) {
  const start = performance.now();
  const result = await action();
  times.push(performance.now() - start);
  return result;
}

/** Starts a stack that has a published tool again and again, and runs the tool once each time. */
async function restarts(bench: Bench) {
  const settings = { TENON_OWNER_KEY: newToken('owner') };
  const first = (given: Bench) => startStack(given, 'restarted', settings);
  const drafted = await importQuotes(await extension(bench, first), { tenantId: 'acme' });
  const { send, check } = throughTenon(await publish(bench, drafted, first), quote);
  let stack = await bench.get(first);
  const [starts, runs]: number[][] = [[], []];
  for (let turn = 0; turn < STARTS; turn++) {
    await stack.kill('SIGTERM');
    const { TENON_PORT } = stack.environment;
    stack = await timed(starts, () => startStack(bench, 'restarted', { ...settings, TENON_PORT }));
    assert((await fetch(`${stack.url}/readyz`)).ok);
    check(await timed(runs, () => send(turn)), turn);
  }
  await setTimeout(IDLE_SECONDS * 1000);
  const idleMb = canReadUsage ? residentMb(stack.pid) : undefined;
  await stack.kill('SIGTERM');
  return { starts: summarise(starts), runs: summarise(runs), idleMb };
}

export const startRows: Row[] = [
  {
    name: 'start again, until ready',
    async run(bench) {
      const { starts, idleMb } = await bench.get(restarts);
      const notes = [
        `aim ${READY_MS / 1000} s: ${starts.medianMs <= READY_MS ? 'met' : 'missed'}`,
        idleMb && `memory is idle, aim ${IDLE_MB} MB: ${idleMb < IDLE_MB ? 'met' : 'missed'}`,
      ];
      return { tenon: { ...starts, peakMb: idleMb }, note: notes.filter(Boolean).join('; ') };
    },
  },
  {
    name: 'run, the first after a start',
    run: async (bench) => ({ tenon: (await bench.get(restarts)).runs }),
  },
];
