import { batched, HEARTBEAT_MS, type HostCommand, type Report } from '../../activities/sandbox/protocol.ts';
import { HostedRun } from './hosted-run.ts';
import { giveBack, takeCell } from './isolate-pool.ts';
import { die } from './last-resort.ts';
import { giveWay } from './priority.ts';

const runs = new Map<number, HostedRun>();
const sendReport = batched<Report>((reports) => process.send!(reports));

function obey(command: HostCommand): void {
  if (command.type === 'exit') return die();
  const { runId } = command;
  if (command.type === 'stop') {
    // Nobody waits for this run's report any more, but one that says `stuck` still retires the host.
    runs.get(runId)?.stop({ type: 'cpu-limit' });
    runs.delete(runId);
    return;
  }
  if (command.type === 'start') {
    const cell = takeCell(command);
    if (!cell) return sendReport({ runId, needsCode: true, requests: [], logs: [], cpuMs: 0 });
    runs.set(runId, new HostedRun(cell, command.cpuMs));
  }
  const run = runs.get(runId);
  void run?.step(command).then((effects) => {
    sendReport({ ...effects, runId, cpuMs: run.cpuMs, stuck: run.isStuck });
    // The next context is made only after the report has gone out.
    if (effects.ending && runs.delete(runId) && !run.isStuck)
      setImmediate(giveBack, run.cell, run.endedCleanly);
  });
}

await giveWay(Number(process.argv[2]));

// A process's first use of locale data takes tens of milliseconds, which no run should be charged for.
new Date().toLocaleString('en-GB', { timeZone: 'Europe/London', timeZoneName: 'short' });
(1).toLocaleString('en-GB', { style: 'currency', currency: 'EUR' }).localeCompare('', 'de');

process.on('message', (commands: HostCommand[]) => commands.forEach(obey));
process.on('disconnect', die);
setInterval(() => process.send!([]), HEARTBEAT_MS);
process.send!([]);
