import { globSync, readFileSync } from 'node:fs';

/** Empty if there is no such file, as when a process has ended meanwhile. */
export function readOrEmpty(path: string) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** A process and its descendants. */
export function familyOf(pid: number): number[] {
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap(
    (path) => readOrEmpty(path).match(/\d+/g) ?? [],
  );
  return [pid, ...children.flatMap((child) => familyOf(Number(child)))];
}

export const sumOverFamily = (pid: number, each: (member: number) => number) =>
  familyOf(pid).reduce((total, member) => total + each(member), 0);

export const megabytes = (text: string, field: string) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0) / 1024;
