import type { StartCommand } from '../../activities/sandbox/protocol.ts';
import { Cell } from './cell.ts';

const MOST_IDLE_BYTES = 192 * 1024 * 1024;
const IDLE_MS = 60_000;

/** What an isolate with a context ready takes besides the heap that its last run left. */
const OVERHEAD_BYTES = 1024 * 1024;

/** Used contexts pile up in an isolate until a full collection, which costs more than a new isolate. */
const RUNS_PER_ISOLATE = 32;

/** The longest idle first. */
const idle = new Map<Cell, { since: number; bytes: number }>();
let idleBytes = 0;
const idleByProgram = new Map<string, Cell[]>();

function remove(cell: Cell): void {
  const siblings = idleByProgram.get(cell.program)!;
  siblings.splice(siblings.indexOf(cell), 1);
  if (siblings.length === 0) idleByProgram.delete(cell.program);
  idleBytes -= idle.get(cell)!.bytes;
  idle.delete(cell);
}

function evict(): void {
  for (const [cell, { since }] of idle) {
    if (idleBytes <= MOST_IDLE_BYTES && performance.now() - since < IDLE_MS) return;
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
  if (!endedCleanly || used.isolate.isDisposed) return used.dispose();
  const isSpent = used.runs >= RUNS_PER_ISOLATE;
  if (isSpent) used.dispose();
  else used.clear();
  const cell = isSpent ? new Cell(used.program, used.code, used.memoryMb) : used;
  const bytes = cell.isolate.getHeapStatisticsSync().total_physical_size + OVERHEAD_BYTES;
  idle.set(cell, { since: performance.now(), bytes });
  idleBytes += bytes;
  // While programs push each other out, one that has run only once is unlikely to be here for its next run.
  const mayRunAgain = cell.runs !== 1 || idleBytes <= MOST_IDLE_BYTES * 0.9;
  // The run that takes this isolate meets the same failure, and reports it.
  if (mayRunAgain) cell.prepare().catch(() => {});
  idleByProgram.set(cell.program, [...(idleByProgram.get(cell.program) ?? []), cell]);
  evict();
}
