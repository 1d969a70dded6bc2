import type { StartCommand } from '../../activities/sandbox/protocol.ts';
import { Cell } from './cell.ts';

const MOST_IDLE = 128;
const IDLE_MS = 60_000;

/** Used contexts pile up in an isolate until a full collection, which costs more than a new isolate. */
const RUNS_PER_ISOLATE = 32;

/** Since when each isolate has been idle, longest first. */
const idleSince = new Map<Cell, number>();
const idleByProgram = new Map<string, Cell[]>();

function remove(cell: Cell): void {
  const siblings = idleByProgram.get(cell.program)!;
  siblings.splice(siblings.indexOf(cell), 1);
  if (siblings.length === 0) idleByProgram.delete(cell.program);
  idleSince.delete(cell);
}

function evict(): void {
  for (const [cell, since] of idleSince) {
    if (idleSince.size <= MOST_IDLE && performance.now() - since < IDLE_MS) return;
    remove(cell);
    cell.dispose();
  }
}

setInterval(evict, IDLE_MS / 4).unref();

/** An idle isolate of the program, or a new one. Nothing if that needs code which the command lacks. */
export function takeCell({ program, code, memoryMb }: StartCommand): Cell | undefined {
  const cell = idleByProgram.get(program)?.at(-1);
  if (!cell) return code === undefined ? undefined : new Cell(program, code, memoryMb);
  remove(cell);
  return cell;
}

/** Keeps an isolate for the program's next run, with a fresh context ready, unless its run ended badly. */
export function giveBack(used: Cell, endedCleanly: boolean): void {
  const isSpent = !endedCleanly || used.runs >= RUNS_PER_ISOLATE;
  if (isSpent) used.dispose();
  else used.clear();
  if (!endedCleanly) return;
  const cell = isSpent ? new Cell(used.program, used.code, used.memoryMb) : used;
  // The run that takes this isolate meets the same failure, and reports it.
  cell.prepare().catch(() => {});
  idleSince.set(cell, performance.now());
  idleByProgram.set(cell.program, [...(idleByProgram.get(cell.program) ?? []), cell]);
  evict();
}
