import { setTimeout } from 'node:timers/promises';
import { computationOf } from '../../support/tools.ts';
import { startStack, type Bench } from '../bench.ts';
import { measure } from '../measure.ts';
import { beside, type Nuisance } from '../neighbour.ts';
import { milliseconds, type Row } from '../table.ts';
import { EXTENSION, extension, importQuotes, publish, setUp } from '../tools.ts';
import { COMPARED, specs, unseen } from './imports.ts';
import { quote, throughTenon } from './runs.ts';

/** A p99 needs about a thousand calls. */
const SECONDS = 10;
const PAUSE_MS = 4;
const LONGEST_WAIT_MS = 100;
const MOST_TIMES_QUIET = 3;

/** With the default rate limit, which is part of what is tried here. */
const stack = (bench: Bench) => startStack(bench, 'neighbours');
const tools = (bench: Bench) => extension(bench, stack);
const quotesOf = (tenantId: string) => async (bench: Bench) =>
  publish(bench, await importQuotes(await bench.get(tools), { tenantId }), stack);
const noisy = quotesOf('noisy');

/** One tenant's runs, at a rate within its limit. */
async function bystander(bench: Bench) {
  const { send, check } = throughTenon(await quotesOf('bystander')(bench), quote);
  // Untimed, so that the code is as warm as in a server that has been up for a while.
  await measure({ tenon: { send, check, prepare: () => setTimeout(20) } }, { callers: 8, seconds: 5 });
  const timed = { send, check, prepare: () => setTimeout(PAUSE_MS) };
  return async (seconds: number) => (await measure({ tenon: timed }, { seconds, warmUpSeconds: 0 })).tenon;
}

const verdict = (isMet: boolean) => (isMet ? 'met' : 'missed');

function heldUp(name: string, nuisance: (bench: Bench) => Promise<Nuisance>): Row {
  return {
    name: `run while another tenant ${name}`,
    async run(bench) {
      const time = await bench.get(bystander);
      const { result } = await beside(await nuisance(bench), () => time(SECONDS / 2));
      const aim = `aim ${LONGEST_WAIT_MS} ms: ${verdict(result.slowestMs <= LONGEST_WAIT_MS)}`;
      return { tenon: result, note: `slowest ${milliseconds(result.slowestMs)}, ${aim}` };
    },
  };
}

function crowded(name: string, nuisance: (bench: Bench) => Promise<Nuisance>): Row {
  return {
    name: `run while another tenant ${name}`,
    by: 'p99Ms',
    async run(bench) {
      const [time, chosen] = [await bench.get(bystander), await nuisance(bench)];
      const quiet = await time(SECONDS);
      const { result, done } = await beside(chosen, () => time(SECONDS));
      const times = result.p99Ms / quiet.p99Ms;
      const aim = `aim ${MOST_TIMES_QUIET}×: ${verdict(times <= MOST_TIMES_QUIET)}`;
      const other = `the other gets ${Math.round(done / SECONDS)}/s`;
      return { tenon: result, floor: quiet, note: `${times.toFixed(1)}× the quiet p99, ${aim}; ${other}` };
    },
  };
}

const running = (callers: number, tool: string, input: object) => async (bench: Bench) => ({
  call: (await bench.get(noisy)).requestOf(tool, input),
  callers,
  sign: '"ok":true',
});

async function importing(bench: Bench): Promise<Nuisance> {
  const { url, ownerKey } = await bench.get(stack);
  const body = JSON.stringify({ extensionKey: EXTENSION, tenantId: 'noisy', document: unseen(COMPARED) });
  const headers = { authorization: `Bearer ${ownerKey}` };
  return { call: [url, '/api/authoring/import', headers, body], callers: 1, sign: '"valid":true' };
}

async function spinning(bench: Bench): Promise<Nuisance> {
  const code = 'export default ({ spin }) => { while (spin); return {}; };';
  const artifact = computationOf(code, { extensionKey: EXTENSION });
  artifact.resources[0].testing = { exampleInput: {} };
  const own = await bench.get(tools);
  const drafted = await setUp(own, await own.authoring.submit({ tenantId: 'spinner', artifact }));
  const { requestOf } = await publish(bench, drafted, stack);
  return { call: requestOf(artifact.resources[0].key, { spin: true }), callers: 64, sign: 'CPU_LIMIT' };
}

export const neighbourRows: Row[] = [
  crowded('floods, 64 callers', running(64, quote.tool, quote.input(0))),
  crowded('spins the CPU, 64 callers', spinning),
  heldUp('reads 5 MB replies', running(1, 'listTrades', { set: '5MB' })),
  heldUp('has 1 MB replies redacted', running(1, 'listTrades', { set: 'sensitive' })),
  ...(specs.includes(COMPARED) ? [heldUp(`imports ${COMPARED}`, importing)] : []),
];
