import { existsSync, writeFileSync } from 'node:fs';
import { familyOf, megabytes, readOrEmpty, sumOverFamily } from '../support/processes.ts';

const MS_PER_TICK = 10;
export const canReadUsage = existsSync('/proc/self/smaps_rollup');

/** What a process and its descendants have resident. A page that they share counts once. */
export function residentMb(pid: number) {
  return sumOverFamily(pid, (member) => megabytes(readOrEmpty(`/proc/${member}/smaps_rollup`), 'Pss'));
}

/** The user and system time of a process and its descendants, living or ended. */
function cpuMs(pid: number) {
  return sumOverFamily(pid, (member) => {
    const ticks = readOrEmpty(`/proc/${member}/stat`).split(') ').at(-1)!.split(' ').slice(11, 15);
    return ticks.reduce((total, count) => total + Number(count) * MS_PER_TICK, 0);
  });
}

/** Uses the kernel's high-water marks, since sampling would disturb what is timed. The result ends the watch. */
export function watchUsage(pid: number) {
  for (const member of familyOf(pid)) {
    try {
      writeFileSync(`/proc/${member}/clear_refs`, '5');
    } catch {
      // It has ended, or it keeps its mark, which can only overstate the peak.
    }
  }
  const before = cpuMs(pid);
  return () => {
    const released = sumOverFamily(pid, (member) => {
      const status = readOrEmpty(`/proc/${member}/status`);
      return megabytes(status, 'VmHWM') - megabytes(status, 'VmRSS');
    });
    return { cpuMs: cpuMs(pid) - before, peakMb: residentMb(pid) + released };
  };
}
