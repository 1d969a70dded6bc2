import { afterAll, expect, test } from 'vitest';
import { megabytes, readOrEmpty, sumOverFamily } from '../support/processes.ts';
import { garbageCollectorOf, INSPECTED } from './garbage.ts';
import { applyLoad } from './load.ts';
import { startWorld } from './world.ts';

const MINUTES = 10;

const residentMegabytes = (pid: number) =>
  Math.round(sumOverFamily(pid, (member) => megabytes(readOrEmpty(`/proc/${member}/status`), 'VmRSS')));

const world = await startWorld(INSPECTED);
afterAll(() => world.stop());

test(
  `memory is flat over ${MINUTES} minutes of mixed load`,
  async () => {
    const processes = [...world.cluster.running];
    const samples: number[][] = [];
    const collectors = await Promise.all(processes.map(([, { output }]) => garbageCollectorOf(output())));
    // Left alone, V8 grows and shrinks its heaps by more than a slow leak would.
    const sampling = setInterval(async () => {
      await Promise.all(collectors.map((collect) => collect()));
      samples.push(processes.map(([, { pid }]) => residentMegabytes(pid)));
    }, 15_000);
    const statuses: Record<string, number> = {};
    const end = Date.now() + MINUTES * 60_000;
    await applyLoad(world, 4, () => Date.now() > end, {
      turn: ({ response: { status } }) => void (statuses[status] = (statuses[status] ?? 0) + 1),
      run: ({ result }) => expect(result.ok).toBe(true),
    });
    clearInterval(sampling);

    /** The median of one fifth of the run. The first two are warm-up, in which caches and heaps find their size. */
    function medianOf(process: number, fifth: number) {
      const sizes = samples
        .slice((samples.length * fifth) / 5, (samples.length * (fifth + 1)) / 5)
        .map((sample) => sample[process]);
      return sizes.toSorted((left, right) => left - right)[sizes.length >> 1];
    }
    const medians = processes.map(
      ([name], index) => [name, [0, 1, 2, 3, 4].map((fifth) => medianOf(index, fifth))] as const,
    );
    console.log(
      statuses,
      'Resident MB, with children, in each fifth of the run:',
      Object.fromEntries(medians),
    );
    expect(Object.keys(statuses)).toEqual(['completed']);
    expect(medians.filter(([, sizes]) => sizes[4] > sizes[2] * 1.1)).toEqual([]);
  },
  (MINUTES + 3) * 60_000,
);
