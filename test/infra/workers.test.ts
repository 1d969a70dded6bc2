import { afterAll, expect, test } from 'vitest';
import { publishAgent } from '../support/agents.ts';
import { joinTenon, spawnTenon, startTenon } from '../support/stack.ts';
import { readUntil, startRemotes, textOf, turnsAt } from '../support/turns.ts';

const remotes = await startRemotes();
const tenon = await startTenon(remotes.settings, ['api']);
const installation = { ...tenon.environment, TENON_PORT: undefined };
const turns = turnsAt(tenon, await publishAgent(tenon.owner));
const worker = await spawnTenon('worker', { ...installation, TENON_LOG_LEVEL: 'info' });
afterAll(() => Promise.all([worker.kill(), tenon.stop(), remotes.close()]));

async function begin(reply: (typeof remotes.model.queue)[number], body: object) {
  remotes.model.queue.push(reply);
  const events = await turns.stream(body);
  const [{ response }] = await readUntil(events, 'response.output_text.delta');
  return { id: response.id, answer: async () => textOf((await Array.fromAsync(events)).at(-1).response) };
}

// Temporal hands a workflow's key on to its activities and children.
test("a turn's workflow carries a fairness key that is its tenant's alone", async () => {
  const keys = [];
  for (const tenant_id of ['acme', 'acme', 'globex']) {
    const { id } = await begin({ text: 'Thinking', after: 'hang' }, { input: 'Hi', tenant_id });
    const { priority } = await tenon.services.temporal.workflow.getHandle(id).describe();
    keys.push(priority.fairnessKey);
    await turns.send(`/${id}/cancel`, {});
  }
  expect(keys.map((key) => key === keys[0])).toEqual([true, true, false]);
});

test('on SIGTERM a worker finishes the step that it can, hands over the one that it cannot, and exits', async () => {
  const released = Promise.withResolvers<string>();
  async function* text() {
    yield 'Soon ';
    yield await released.promise;
  }
  const short = await begin({ text: text() }, { input: 'short' });
  const long = await begin({ text: 'Never', after: 'hang' }, { input: 'long' });
  const exited = worker.kill('SIGTERM');
  await expect.poll(() => worker.output()).toContain('stopping');
  released.resolve('done');
  expect([await short.answer(), await exited]).toEqual(['Soon done', 0]);
  await using _next = await joinTenon(installation, ['worker']);
  expect(await long.answer()).toBe('You said: long');
});
