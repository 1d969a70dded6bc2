import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findUnattendedTurns } from '../../../activities/conversations/chores.ts';
import { RollCall } from '../../../infra/temporal/roll-call.ts';
import { sweep } from '../../../infra/temporal/sweeper.ts';
import { turnLimits } from '../../../sdk/contracts/limits.ts';
import { publishAgent } from '../../support/agents.ts';
import { startAgent, textOf } from '../../support/turns.ts';

const agent = await startAgent();
const { tenon, model, api, create, hangingTurn } = agent;
const { services } = tenon;
afterAll(agent.stop);
beforeEach(agent.reset);
afterEach(() => vi.useRealTimers());

const workflowOf = (id: string) => services.temporal.workflow.getHandle(id);

test('another worker sees a silent turn as attended, until the reports stop', async () => {
  const { response, cancel } = await hangingTurn();
  await expect.poll(() => findUnattendedTurns(services, [])).toEqual([]);
  await expect
    .poll(async () => {
      await services.prepared(`update workers set seen_at = now() - interval '3 seconds'`, []);
      return Promise.all([[], [response.id]].map((own) => findUnattendedTurns(services, own)));
    })
    .toEqual([[response.id], []]);
  await cancel();
});

test('an attempt is given up only once it has been missed twice, with no outage between', async () => {
  const { response, events } = await hangingTurn();
  const find = vi.fn(async () => [response.id]);
  const rollCall = new RollCall(services, find);
  async function attemptAfterCall() {
    vi.setSystemTime(Date.now() + 5000);
    await rollCall.retryLost().catch(() => {});
    vi.useRealTimers();
    return (await workflowOf(response.id).describe()).raw.pendingActivities![0]!.attempt;
  }
  await rollCall.retryLost();
  find.mockRejectedValueOnce(new Error('The database is down.'));
  expect([await attemptAfterCall(), await attemptAfterCall()]).toEqual([1, 1]);

  model.queue.push('Again');
  vi.setSystemTime(Date.now() + 10_000);
  await rollCall.retryLost();
  vi.useRealTimers();
  expect(textOf((await Array.fromAsync(events)).at(-1).response)).toBe('Again');
});

test('a step of reads runs in its workflow task, and one with a write never does', async () => {
  const { implementationId } = agent.tool;
  const actions = ['read', 'write'].map((resource) => ({
    implementationId,
    resource,
    approval: 'never' as const,
  }));
  const agentId = await publishAgent(tenon.owner, { actions });
  async function scheduledBy(input: string) {
    const handle = workflowOf((await create({ model: agentId, input })).id);
    await handle.result();
    const { events } = await handle.fetchHistory();
    return events!.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType?.name ?? []);
  }
  expect(await scheduledBy('use read read')).toEqual(['takeStep', 'takeStep']);
  expect(await scheduledBy('use read write')).toEqual(['takeStep', 'callTool', 'callTool', 'takeStep']);
  expect(api.requests).toHaveLength(4);
});

test("a step's calls run 32 at a time, and all are answered", async () => {
  const released = Promise.withResolvers<object>();
  api.answer = () => released.promise;
  model.queue.push(
    { toolCalls: Array.from({ length: 33 }, () => ({ name: 'read', arguments: { item: 'pen' } })) },
    'Done',
  );
  const { id } = await create({ input: 'Hi', background: true });
  await expect.poll(() => api.requests.length).toBeGreaterThan(0);
  expect((await workflowOf(id).describe()).raw.pendingActivities).toHaveLength(32);
  released.resolve({});
  expect([await workflowOf(id).result(), api.requests.length]).toEqual(['completed', 33]);
});

// Temporal allows a pause only where its operator has turned that on.
test('the sweeper spares a workflow that is paused', async () => {
  const getHandle = (name: string) => ({ describe: async () => ({ status: { name } }) });
  const temporal = Object.create(services.temporal, { workflow: { value: { getHandle } } });
  const settle = vi.fn();
  await sweep({ ...services, temporal }, [
    { findOpen: async () => ['RUNNING', 'PAUSED', 'TERMINATED'], settle },
  ]);
  expect(settle.mock.calls.map(([, id]) => id)).toEqual(['TERMINATED']);
});

test('a model that calls without end is refused before Temporal would refuse the workflow', async () => {
  const unknown = Array.from({ length: turnLimits.toolCalls }, () => ({ name: 'nothing' }));
  model.queue.push({ toolCalls: [...unknown, { name: 'read' }] }, ({ results }) => results.at(-1)!.output);
  expect(textOf(await create({ input: 'Hi' }))).toContain('used all its tool calls');
  expect(api.requests).toEqual([]);
});
