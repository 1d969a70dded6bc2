import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { jsonSchema, stepCountIs, streamText } from 'ai';
import OpenAI from 'openai';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseJson, type ToolSet } from '../../sdk/index.ts';
import { startModelServer, type ModelServer } from '../support/model-server.ts';
import { startTenon, type TestTenon } from '../support/stack.ts';
import { computationOf, publishTool, resourceOf, testAndPublish } from '../support/tools.ts';

// Neither the key nor the property is a name that every provider takes.
const search = resourceOf('orders.search', {
  inputSchema: { type: 'object', properties: { $top: { type: 'integer' } } },
});
const artifact = computationOf('export default (input) => ({ got: input, id: 9007199254740993n })', {
  resources: [search],
});
const question = { role: 'user', content: 'Find three orders.' } as const;

let tenon: TestTenon;
let model: ModelServer;
let tools: ToolSet;

beforeAll(async () => {
  tenon = await startTenon();
  model = await startModelServer(({ results, tools: [tool] }) => {
    if (results[0]) return results[0].output;
    const [property] = Object.keys(tool!.schema.properties);
    return { toolCalls: [{ name: tool!.name, arguments: { [property!]: 3 } }] };
  });
  await publishTool(tenon.owner, { artifact });
  const { token } = await tenon.owner.issueKey({ tenantId: 'acme', role: 'execute' });
  tools = await tenon.client(token).use('tools').tools();
});
afterAll(() => Promise.all([tenon.stop(), model.close()]));

const openai = () => new OpenAI({ baseURL: `${model.url}/v1`, apiKey: model.apiKey });

/** Each loop answers with the model's last words, which repeat the tool's result. */
const loops = {
  async 'OpenAI Responses'() {
    const ask = (input) =>
      openai().responses.stream({ model: 'm', input, tools: tools.openai() }).finalResponse();
    const [{ type, call_id, name, arguments: text }] = (await ask([question])).output;
    const call = { type, call_id, name, arguments: text };
    return (await ask([question, call, await tools.answerOpenAI(call)])).output_text;
  },
  async 'OpenAI Chat Completions'() {
    const ask = (messages) =>
      openai().chat.completions.stream({ model: 'm', messages, tools: tools.openaiChat() }).finalMessage();
    const { role, tool_calls } = await ask([question]);
    return (await ask([question, { role, tool_calls }, await tools.answerOpenAIChat(tool_calls[0])])).content;
  },
  async Anthropic() {
    const client = new Anthropic({ baseURL: model.url, apiKey: model.apiKey });
    const ask = (messages) =>
      client.messages
        .stream({ model: 'm', max_tokens: 100, messages, tools: tools.anthropic() })
        .finalMessage();
    const { role, content } = await ask([question]);
    const answer = { role: 'user', content: [await tools.answerAnthropic(content[0])] };
    return (await ask([question, { role, content }, answer])).content[0].text;
  },
  'the Vercel AI SDK'() {
    const provider = createOpenAI({ baseURL: `${model.url}/v1`, apiKey: model.apiKey });
    return streamText({
      model: provider.chat('m'),
      messages: [question],
      tools: tools.vercel(jsonSchema),
      stopWhen: stepCountIs(2),
    }).text;
  },
};

test.each(Object.entries(loops))('a loop on %s runs a published tool', async (_name, loop) => {
  expect(parseJson(await loop())).toEqual({ got: { $top: 3 }, id: 9007199254740993n });
});

test("a model's mistakes come back as results", async () => {
  const name = tools.tools[0]!.name;
  expect(await tools.call('invented', {})).toMatchObject({ ok: false, error: { code: 'NOT_FOUND' } });
  expect((await tools.answerOpenAI({ call_id: 'a', name, arguments: '{"cut' })).output).toContain(
    'not valid JSON',
  );
  expect(await tools.answerAnthropic({ id: 'a', name, input: { $top: 'x' } })).toMatchObject({
    is_error: true,
    content: expect.stringContaining('must be integer'),
  });
  expect(tools.stale).toBe(false);
});

test('a tool that was published again is not run under its old definition', async () => {
  const published = await publishTool(tenon.owner, {
    tenantId: 'globex',
    artifact: computationOf('export default () => 1'),
  });
  const old = await published.tools.tools({ tenantId: 'globex' });
  await published.tools.authoring.submit({
    ...published.target,
    artifact: computationOf('export default () => 2'),
  });
  await testAndPublish(published);
  expect(await old.call('compute', {})).toMatchObject({ ok: false, error: { code: 'VERSION_CONFLICT' } });
  expect(old.stale).toBe(true);
  expect(await (await published.tools.tools({ tenantId: 'globex' })).call('compute', {})).toEqual({
    ok: true,
    output: 2,
  });
});

test('a tool that the filter leaves out cannot be called', async () => {
  const readers = await tenon.owner
    .use('tools')
    .tools({ tenantId: 'acme', filter: ({ resource }) => !!resource.readOnly });
  expect(readers.openai()).toEqual([]);
  expect(await readers.call(tools.tools[0]!.name, {})).toMatchObject({
    ok: false,
    error: { code: 'NOT_FOUND' },
  });
});
