import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { installPeers, ISOLATED } from './peers/install.ts';

const { values, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: { 'install-peers': { type: 'boolean' }, list: { type: 'boolean' } },
});

/** Runs this program again with loopback as its only network, because some peers call their makers. */
function isolate() {
  const options = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent'];
  if (spawnSync('bwrap', [...options, 'true']).status !== 0)
    return console.error('Peers are not run, because bubblewrap cannot give them a network of their own.');
  const command = [process.execPath, ...process.execArgv, import.meta.filename, ...filters];
  const env = { ...process.env, [ISOLATED]: '1' };
  process.exit(spawnSync('bwrap', [...options, ...command], { stdio: 'inherit', env }).status ?? 1);
}

async function runRows() {
  const [{ Bench }, { rows, usualRows }, { toCells, toTable }] = await Promise.all([
    import('./bench.ts'),
    import('./rows/index.ts'),
    import('./table.ts'),
  ]);
  const chosen = filters.length
    ? rows.filter(({ name }) => filters.some((part) => name.includes(part)))
    : usualRows;
  if (values.list || chosen.length === 0) {
    if (!values.list) process.exitCode = 2;
    return console.log(['The rows are:', ...rows.map(({ name }) => name)].join('\n  '));
  }
  const [load] = loadavg();
  const lines = [];
  await using bench = await Bench.create();
  // Either way the rows so far are printed, and all that was started is stopped.
  const interrupted = new Promise<undefined>((resolve) => {
    process.once('SIGINT', () => resolve(undefined));
    process.on('uncaughtException', (error) => {
      console.error(error);
      process.exitCode = 1;
      resolve(undefined);
    });
  });
  for (const row of chosen) {
    console.error(`${(performance.now() / 1000).toFixed(0).padStart(4)} s  ${row.name}`);
    try {
      const result = await Promise.race([row.run(bench), interrupted]);
      if (!result) break;
      lines.push(toCells(row, result));
    } catch (error) {
      console.error(error);
      lines.push([row.name, ...Array(8).fill(''), 'FAILED']);
      process.exitCode = 1;
    }
  }
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`;
  const minutes = (performance.now() / 60_000).toFixed(1);
  console.log(
    `\n${toTable(lines)}\n\n${machine}. Load ${load.toFixed(1)} at the start. Took ${minutes} minutes.`,
  );
  if (lines.flat().some((cell) => cell.endsWith('was not run')))
    console.log('To install the peers: npm run bench -- --install-peers');
  if (!process.env.TENON_BENCH_SPECS)
    console.log('Imports were not timed. Set TENON_BENCH_SPECS to a folder of OpenAPI files.');
}

if (values['install-peers']) installPeers();
if (!process.env[ISOLATED] && !values.list) isolate();
await runRows();
process.exit();
