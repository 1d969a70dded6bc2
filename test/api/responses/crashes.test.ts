import OpenAI from 'openai';
import { afterAll, expect, test } from 'vitest';
import { publishAgent } from '../../support/agents.ts';
import { protocols } from '../../support/model-server.ts';
import { createInstallation, spawnTenon } from '../../support/stack.ts';
import { publishTool } from '../../support/tools.ts';
import { readUntil, startRemotes, textOf, turnsAt } from '../../support/turns.ts';

const remotes = await startRemotes();
const { model, api } = remotes;
const { environment, drop } = await createInstallation(remotes.settings);
const first = await spawnTenon('api', environment);
const processes = [
  first,
  ...(await Promise.all([spawnTenon('api', environment), spawnTenon('worker', environment)])),
];
const [, tenon, worker] = processes as [unknown, typeof first, typeof first];
const { implementationId } = await publishTool(tenon.owner);
const actions = ['read', 'write'].map((resource) => ({
  implementationId,
  resource,
  approval: 'never' as const,
}));

afterAll(async () => {
  await Promise.all(processes.map((running) => running.kill()));
  await remotes.close();
  await drop();
});

test('a turn goes on when its API process is killed, and another serves the rest of its stream', async () => {
  const agentId = await publishAgent(tenon.owner);
  const killed = Promise.withResolvers<void>();
  const text = async function* () {
    yield 'Before, ';
    await killed.promise;
    yield 'and after.';
  };
  model.queue.push({ text: text() });
  const seen = await readUntil(
    await turnsAt(first, agentId).stream({ input: 'Hi' }),
    'response.output_text.delta',
  );
  await first.kill();
  killed.resolve();
  const rest = await Array.fromAsync(
    await turnsAt(tenon, agentId).resume(seen[0].response.id, seen.length - 1),
  );
  expect(rest[0]).toMatchObject({ sequence_number: seen.length, delta: 'and after.' });
  expect(textOf(rest.at(-1).response)).toBe('Before, and after.');
});

test('turns at every stage carry on when their worker is killed, with one answer and no write repeated', async () => {
  const { token } = await tenon.owner.issueKey({ role: 'execute', tenantId: 'acme' });
  const openai = new OpenAI({ baseURL: `${tenon.url}/v1`, apiKey: token });
  let isAlive = true;
  const stalled = new Set<string>();
  /** Each turn's input names the stage at which the first worker is left waiting. */
  const stalls = (input: string, stage: string) => isAlive && input.startsWith(stage) && !!stalled.add(input);
  model.script = ({ prompt, results }) => {
    if (stalls(prompt, 'silent')) return { after: 'hang' };
    if (results.length > 0)
      return stalls(prompt, 'answering') ? { text: 'Half an ans', after: 'hang' } : 'The answer.';
    return { toolCalls: [{ name: prompt.startsWith('reading') ? 'read' : 'write', arguments: { prompt } }] };
  };
  api.answer = ({ url, body }) => {
    const isStalled = body
      ? stalls(JSON.parse(body).prompt, 'writing')
      : stalls(url.searchParams.get('prompt')!, 'reading');
    return isStalled ? undefined : { done: true };
  };
  api.requests.length = 0;

  const agents = await Promise.all(
    protocols.map((protocol) => publishAgent(tenon.owner, { actions, model: `${protocol}:scripted` })),
  );
  const halves = new Set<string>();
  const turns = ['silent', 'reading', 'writing', 'answering'].flatMap((stage) =>
    agents.map((agentId) => {
      const input = `${stage} ${agentId}`;
      const stream = openai.responses
        .stream({ model: agentId, input })
        .on('response.output_text.delta', () => halves.add(input));
      return { stage, input, ended: stream.finalResponse() };
    }),
  );
  await expect.poll(() => [stalled.size, halves.size]).toEqual([turns.length, agents.length]);
  await worker.kill();
  isAlive = false;
  const unstarted = openai.responses.create({ model: agents[0]!, input: 'with no worker up' });
  processes.push(await spawnTenon('worker', environment));

  expect((await unstarted).output_text).toBe('The answer.');
  for (const { stage, input, ended } of turns) {
    const { status, output, output_text } = await ended;
    expect([status, output_text]).toEqual(['completed', 'The answer.']);
    const error = stage === 'writing' ? { code: 'OUTCOME_UNKNOWN' } : null;
    expect(output).toMatchObject([{ type: 'mcp_call', error }, { type: 'message' }]);
    expect(remotes.writes().filter(({ body }) => body.includes(input))).toHaveLength(
      stage === 'reading' ? 0 : 1,
    );
  }
});
