import { fork } from 'node:child_process';
import { once } from 'node:events';
import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import type { AgentResponse } from '../../sdk/contracts/responses.ts';
import { publishAgent } from '../support/agents.ts';
import { CREDENTIAL } from '../support/application.ts';
import { startModelServer } from '../support/model-server.ts';
import { createInstallation, spawnTenon } from '../support/stack.ts';
import { textOf, turnsAt } from '../support/turns.ts';

const STAGES = ['not sent', 'received', 'committed', 'finish committed', 'acknowledged'];

/** Every stage that an order reached. The application's commit is its report of `committed`. */
const reached: string[] = [];
const stopAt = new Map<string, string>();
let modelMayAnswer = Promise.withResolvers<void>();

const model = await startModelServer(async ({ prompt: order, results }) => {
  if (results.length > 0) return results[0].output;
  reached.push(`${order}: not sent`);
  if (stopAt.get(order) === 'not sent') await modelMayAnswer.promise;
  return { toolCalls: [{ name: 'place_order', arguments: { order } }] };
});
const [apiPort, appPort] = [await getPort(), await getPort()];
const installation = await createInstallation({
  ...model.settings(),
  TENON_PORT: String(apiPort),
  TENON_ACCOUNT_ROUTES: `app.test=http://127.0.0.1:${appPort}`,
});

async function spawnApplication() {
  const child = fork(new URL('../support/stopping-application.ts', import.meta.url), [String(appPort)], {
    execArgv: [],
  });
  const [declaration] = await once(child, 'message');
  const tell = (order: string, word = 'go on') => child.send({ order, word });
  child.on('message', ({ order, stage }: { order: string; stage: string }) => {
    reached.push(`${order}: ${stage}`);
    if (stopAt.get(order) !== stage) tell(order);
  });
  return { declaration, tell, kill: () => (child.kill('SIGKILL'), once(child, 'exit')) };
}

const spawners = {
  api: () => spawnTenon('api', installation.environment),
  worker: () => spawnTenon('worker', installation.environment),
  application: spawnApplication,
};
const [api, worker, application] = await Promise.all([spawners.api(), spawners.worker(), spawnApplication()]);
const running = { api, worker, application };
afterAll(async () => {
  await Promise.all([...Object.values(running).map((each) => each.kill()), model.close()]);
  await installation.drop();
});

const shop = { name: 'shop', endpoint: 'http://app.test/', credential: CREDENTIAL, timeoutMs: 120_000 };
await api.owner.applications.save({ ...shop, tools: [application.declaration] });
const turns = turnsAt(
  api,
  await publishAgent(api.owner, {
    actions: [{ application: 'shop', tool: 'place_order', approval: 'never' }],
  }),
);

const untilAllStopped = () =>
  expect
    .poll(() => [...stopAt].filter(([order, stage]) => !reached.includes(`${order}: ${stage}`)))
    .toEqual([]);

async function answerOf(id: string) {
  const read = async (): Promise<AgentResponse> => (await turns.send(`/${id}`, undefined)).json();
  await expect.poll(async () => (await read()).status, { timeout: 60_000 }).toBe('completed');
  return textOf(await read());
}

const [placed, unknown] = ['"placed"', 'OUTCOME_UNKNOWN'];
test.each([
  ['worker', [placed, placed, placed, placed, placed]],
  ['api', [placed, placed, placed, placed, placed]],
  ['application', ['was not sent', unknown, unknown, placed, placed]],
] as const)(
  'killing the %s at each stage repeats no operation and loses no acknowledged result',
  async (victim, answers) => {
    const orders = STAGES.map((stage) => `${victim} at ${stage}`);
    modelMayAnswer = Promise.withResolvers();
    orders.forEach((order, index) => stopAt.set(order, STAGES[Math.min(index, 2)]));
    const started = await Promise.all(orders.map((input) => turns.create({ input, background: true })));
    await untilAllStopped();

    // The worker is held, so that it cannot read a finish before the kill.
    process.kill(running.worker.pid, 'SIGSTOP');
    for (const index of [3, 4]) {
      stopAt.set(orders[index], STAGES[index]);
      running.application.tell(orders[index]);
    }
    await untilAllStopped();
    await running[victim].kill();
    if (victim !== 'worker') process.kill(running.worker.pid, 'SIGCONT');

    stopAt.clear();
    modelMayAnswer.resolve();
    if (victim === 'application') await answerOf(started[0].id);
    else
      for (const order of orders.slice(1))
        running.application.tell(order, victim === 'api' ? 'lose it' : 'go on');
    Object.assign(running, { [victim]: await spawners[victim]() });

    const texts = await Promise.all(started.map(({ id }) => answerOf(id)));
    const commits = orders.map((order) => reached.filter((entry) => entry === `${order}: committed`).length);
    expect(texts).toEqual(answers.map((answer) => expect.stringContaining(answer)));
    expect(commits).toEqual(victim === 'application' ? [0, 0, 1, 1, 1] : [1, 1, 1, 1, 1]);
  },
  180_000,
);
