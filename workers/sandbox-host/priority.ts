import { writeFile } from 'node:fs/promises';
import { getPriority, setPriority } from 'node:os';

/** Only Linux has these files, and not every kernel has each. */
async function tune(name: string, value: number): Promise<void> {
  await writeFile(`/proc/self/${name}`, String(value)).catch(() => {});
}

/** Puts this process behind the others. Call it before any isolate's thread starts, since threads inherit it. */
export async function giveWay(niceness: number): Promise<void> {
  // When memory runs out, the kernel is to kill this process, which is replaced, and not the API or Postgres.
  await tune('oom_score_adj', 1000);
  if (niceness === 0) return;
  setPriority(Math.min(19, getPriority() + niceness));
  // Where the kernel shares the CPU out by session, only the session's own niceness counts against others.
  await tune('autogroup', niceness);
}
