// Measures hosted generation with the configured model: npm run eval [-- PART_OF_A_TASK_NAME]
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { startProcess } from '../../infra/cli/process.ts';
import { stopRequested } from '../../infra/cli/serve.ts';
import { newToken } from '../../infra/ids.ts';
import { startLocalServices } from '../../infra/local/stack.ts';
import { Tenon } from '../../sdk/index.ts';
import { startApis } from './apis.ts';
import { grade } from './grade.ts';
import { tasks } from './tasks.ts';

const GOAL = 0.95;
const MODEL_SETTING = /^(?:OPENAI_|ANTHROPIC_|TENON_(?:\w*MODEL|GENERATION_TIME_FACTOR|CHROMIUM)$)/;

/** On a stack of its own, which is gone afterwards. Answers with what went wrong, if anything did. */
async function evaluate(filter = '') {
  const chosen = tasks.filter(({ name }) => name.includes(filter));
  if (chosen.length === 0) return `No task's name has "${filter}" in it.`;
  if (!process.env.TENON_MODEL)
    return 'The evaluation needs a model. Set TENON_MODEL and its API key (see docs/models.md).';

  const stop = stopRequested().then(() => 'stopped');
  await using resources = new AsyncDisposableStack();
  const folder = await mkdtemp(join(tmpdir(), 'tenon-eval-'));
  resources.defer(() => rm(folder, { recursive: true, force: true }));
  const apis = resources.use(await startApis(chosen));
  const token = newToken('owner');
  const local = resources.use(
    await startLocalServices({
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => MODEL_SETTING.test(name))),
      TENON_DATA_DIR: folder,
      TENON_PORT: String(await getPort({ host: '127.0.0.1' })),
      TENON_OWNER_KEY: token,
      TENON_TENANT_ROUTES: apis.routes,
      TENON_LOG_LEVEL: 'error',
    }),
  );
  const { settings } = resources.use(await startProcess(local.environment, ['api', 'worker'])).services;
  const owner = new Tenon({ url: settings.TENON_PUBLIC_URL, token });
  const { models, message } = await owner.request('authoring/provider-status', {});
  if (!models) return message;

  console.log(`planner ${models.planner}, coder ${models.coder}, reviewer ${models.reviewer}\n`);
  let passed = 0;
  for (const task of chosen) {
    const started = Date.now();
    const fault = await Promise.race([grade(owner, task, apis.received), stop]);
    if (fault === 'stopped') return 'Stopped.';
    if (!fault) passed++;
    console.log(`${fault ? 'FAIL' : 'pass'}  ${task.name} (${Math.round((Date.now() - started) / 1000)} s)`);
    if (fault) console.log(`      ${fault.slice(0, 600)}`);
  }
  console.log(`\n${passed} of ${chosen.length} passed (${Math.round((100 * passed) / chosen.length)}%).`);
  return passed / chosen.length < GOAL ? `That is below the goal of ${GOAL * 100}%.` : undefined;
}

const problem = await evaluate(process.argv[2]);
if (problem) console.error(problem);
process.exit(problem ? 1 : 0);
