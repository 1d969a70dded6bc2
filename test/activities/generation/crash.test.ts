import { expect, onTestFinished, test, vi } from 'vitest';
import {
  exampleCode,
  exampleDocumentation,
  exampleRequest,
} from '../../../activities/generation/prompts/examples.ts';
import { generationScript, stageOf } from '../../support/generation.ts';
import { startModelServer } from '../../support/model-server.ts';
import { spawnTenon, startTenon } from '../../support/stack.ts';
import { everyCapability } from '../../support/tools.ts';

test('a turn survives the death of its worker, and no finished stage is paid for again', async () => {
  const model = await startModelServer(
    generationScript({ code: [{ text: 'const', after: 'hang' }, exampleCode] }),
  );
  onTestFinished(model.close);
  const tenon = await startTenon(model.settings(), ['api']);
  onTestFinished(tenon.stop);
  async function startWorker() {
    const worker = await spawnTenon('worker', { ...tenon.environment, TENON_PORT: undefined });
    onTestFinished(async () => void (await worker.kill()));
    return worker;
  }
  const first = await startWorker();
  await tenon.owner.define({ key: 'tools', capabilities: everyCapability });
  const session = await tenon.owner
    .use('tools')
    .authoring.create({ tenantId: 'acme', documentation: [exampleDocumentation] });
  const prompting = session.prompt(exampleRequest);

  await vi.waitUntil(() => model.requests.length === 2, 60_000);
  await first.kill();
  await startWorker();
  expect(await prompting).toMatchObject({ validation: { valid: true }, draft: { revision: 1 }, revision: 1 });
  expect(model.requests.map(stageOf)).toEqual(['plan', 'code', 'code', 'review']);
});
