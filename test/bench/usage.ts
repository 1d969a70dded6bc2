import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';

const MS_PER_TICK = 10;
export const canReadUsage = existsSync('/proc/self/smaps_rollup');

/** Empty if the process has ended meanwhile. */
function read(path: string) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function familyOf(pid: number): number[] {
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap((path) => read(path).match(/\d+/g) ?? []);
  return [pid, ...children.flatMap((child) => familyOf(Number(child)))];
}

const sum = (pid: number, each: (member: number) => number) =>
  familyOf(pid).reduce((total, member) => total + each(member), 0);

const megabytes = (text: string, field: string) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0) / 1024;

/** What a process and its descendants have resident. A page that they share counts once. */
export function residentMb(pid: number) {
  return sum(pid, (member) => megabytes(read(`/proc/${member}/smaps_rollup`), 'Pss'));
}

/** The user and system time of a process and its descendants, living or ended. */
function cpuMs(pid: number) {
  return sum(pid, (member) => {
    const ticks = read(`/proc/${member}/stat`).split(') ').at(-1)!.split(' ').slice(11, 15);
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
    const released = sum(pid, (member) => {
      const status = read(`/proc/${member}/status`);
      return megabytes(status, 'VmHWM') - megabytes(status, 'VmRSS');
    });
    return { cpuMs: cpuMs(pid) - before, peakMb: residentMb(pid) + released };
  };
}
