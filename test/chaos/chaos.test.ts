import { setTimeout } from 'node:timers/promises';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { tablesHolding } from '../support/database-text.ts';
import { historyText } from '../support/histories.ts';
import { joinTenon } from '../support/stack.ts';
import { textOf, turnsAt } from '../support/turns.ts';
import { FAULTS } from './cluster.ts';
import { applyLoad, runWrite, type Run, type Turn } from './load.ts';
import { startWorld } from './world.ts';

// `npm run chaos` raises the first two.
const wanted = {
  turns: Number(process.env.CHAOS_TURNS ?? 40),
  faults: Number(process.env.CHAOS_FAULTS ?? FAULTS.length),
};
const seed = Number(process.env.CHAOS_SEED ?? 1);

const rounds = fc.shuffledSubarray([...FAULTS], { minLength: FAULTS.length });
const faults = (await fc.sample(rounds, { seed, numRuns: wanted.faults })).flat().slice(0, wanted.faults);
const pauses = await fc.sample(fc.integer({ min: 0, max: 400 }), {
  seed,
  numRuns: wanted.faults,
  unbiased: true,
});

const world = await startWorld();
const { cluster, effects, finished, secrets } = world;
afterAll(() => world.stop());

test(
  `${wanted.turns} turns and ${wanted.faults} faults repeat no write, and lose or leak nothing`,
  async () => {
    const turns: Turn[] = [];
    const runs: Run[] = [];
    let isOver = false;
    async function inflictAll() {
      for (const [index, fault] of faults.entries()) {
        // Each fault meets work that is flowing again.
        const due = Math.max(turns.length + 2, Math.floor((wanted.turns * index) / wanted.faults));
        await expect.poll(() => turns.length, { timeout: 180_000, interval: 20 }).toBeGreaterThanOrEqual(due);
        await setTimeout(pauses[index]);
        await cluster.inflict(fault);
      }
    }
    await Promise.all([
      applyLoad(world, 12, () => isOver && turns.length >= wanted.turns, {
        turn: (turn) => turns.push(turn),
        run: (run) => runs.push(run),
      }),
      inflictAll().finally(() => (isOver = true)),
    ]);

    await using observer = await joinTenon({ ...cluster.environment }, ['api']);
    const { db } = observer.services;
    const unknown = await db.selectFrom('calls').select('id').where('state', '=', 'unknown').execute();
    console.log(
      `${turns.length} turns, ${runs.length} runs, ${faults.length} faults, ${effects.size} writes, ${unknown.length} unknown`,
    );

    expect([...effects].filter(([, count]) => count > 1)).toEqual([]);
    expect(
      turns.filter(({ response }) => response.status !== 'completed').map(({ response }) => response.error),
    ).toEqual([]);
    expect(await db.selectFrom('responses').select('id').execute()).toHaveLength(turns.length);
    for (const { pid } of cluster.running.values()) expect(process.kill(pid, 0)).toBe(true);

    const reader = turnsAt(observer, world.agentId);
    for (const { mark, events, response } of turns) {
      const answer = textOf(response);
      expect(events.map(({ sequence_number }) => sequence_number)).toEqual([...events.keys()]);
      expect(await Array.fromAsync(await reader.resume(response.id))).toEqual(events);
      expect(answer.split(`Answer to ${mark}:`)).toHaveLength(2);
      for (const write of [`${mark}-write`, `${mark}-order`]) {
        // The model heard of every write that happened: its result, that it was accepted, or that its outcome is unknown.
        const isReported =
          answer.includes(`"did":"${write}"`) ||
          (write.endsWith('write') && answer.includes('had accepted a write'));
        const isExcused = !finished.has(write) && answer.includes('OUTCOME_UNKNOWN');
        expect(
          isReported ? effects.has(write) : !effects.has(write) || isExcused,
          `${write}: ${answer}`,
        ).toBe(true);
      }
    }
    for (const { mark, result } of runs) {
      const repeat = await runWrite(world, mark);
      const isUnknown = !result.ok && result.error.code === 'OUTCOME_UNKNOWN';
      expect(repeat).toMatchObject(isUnknown ? { executionId: result.executionId } : result);
      const isReported = result.ok || result.error.details?.acceptedWrites === 1;
      expect(isUnknown || isReported === effects.has(mark), `${mark}: ${JSON.stringify(result)}`).toBe(true);
    }

    const workflows = await Array.fromAsync(observer.services.temporal.workflow.list());
    const places = { logs: cluster.logs(), replies: JSON.stringify([turns, runs]), histories: '' };
    for (const { workflowId } of workflows)
      places.histories += await historyText(observer.services, [workflowId]);
    expect([workflows.length >= turns.length, places.replies.includes('"echo"')]).toEqual([true, true]);
    for (const secret of secrets) {
      expect(
        Object.entries(places).flatMap(([place, text]) => (text.includes(secret) ? [place] : [])),
      ).toEqual([]);
      expect(await tablesHolding(db, secret)).toEqual([]);
    }
  },
  240_000 + wanted.faults * 20_000,
);
