import { once } from 'node:events';
import { createOpenAI } from '@ai-sdk/openai';
import { Agent, OpenAIResponsesModel, Runner, tool as agentTool } from '@openai/agents';
import { stepCountIs, streamText, tool } from 'ai';
import OpenAI from 'openai';
import { zodTextFormat } from 'openai/helpers/zod';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { createAgentClient } from '../../../sdk/index.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { startAgent, textOf } from '../../support/turns.ts';

const agent = await startAgent();
const { tenon, model, agentId } = agent;
const { token: apiKey } = await tenon.owner.issueKey({ role: 'execute', tenantId: 'acme' });
const baseURL = `${tenon.url}/v1`;
const openai = new OpenAI({ baseURL, apiKey });
afterAll(agent.stop);
beforeEach(agent.reset);

const weather = { type: 'function', name: 'weather', parameters: { type: 'object' }, strict: false } as const;
const shownToModel = () =>
  model.requests.at(-1)!.entries.map((entry) => ('text' in entry ? entry.text : entry.type));

describe('the openai package', () => {
  test('streams a turn with a server tool, retrieves it and replays it', async () => {
    model.queue.push({ reasoning: 'Look.', toolCalls: [{ name: 'read' }] });
    const final = await openai.responses.stream({ model: agentId, input: 'Stock?' }).finalResponse();
    expect(final.output_text).toContain('"did":"read"');
    expect((await openai.responses.retrieve(final.id)).output_text).toBe(final.output_text);
    const replayed = await openai.responses
      .stream({ response_id: final.id, starting_after: 3 })
      .finalResponse();
    expect(replayed.output_text).toBe(final.output_text);
  });

  test("runs the caller's function beside a server tool, through previous_response_id", async () => {
    const first = await openai.responses.create({
      model: agentId,
      input: 'use weather read',
      tools: [weather],
    });
    expect(first.output).toMatchObject([
      { type: 'function_call', name: 'weather' },
      { type: 'mcp_call', status: 'completed' },
    ]);
    const input = [
      { type: 'function_call_output' as const, call_id: first.output[0].call_id, output: 'Sunny' },
    ];
    const second = await openai.responses.create({
      model: agentId,
      previous_response_id: first.id,
      input,
      tools: [weather],
    });
    expect(second.output_text).toMatch(/Sunny \| .*read/);
    expect(second.previous_response_id).toBe(first.id);
  });

  test('branches from an earlier response', async () => {
    const root = await openai.responses.create({ model: agentId, input: 'Root' });
    await openai.responses.create({ model: agentId, input: 'Left', previous_response_id: root.id });
    await openai.responses.create({ model: agentId, input: 'Right', previous_response_id: root.id });
    expect(shownToModel().slice(-3)).toEqual(['Root', 'You said: Root', 'Right']);
  });

  test('keeps its own history, with reasoning, calls and a spent approval in it', async () => {
    const input = [{ role: 'user', content: 'Order a pen' }];
    const send = async (...items) => {
      input.push(...items);
      const { output } = await openai.responses.create({ model: agentId, input, store: false });
      input.push(...output);
      return output;
    };
    model.queue.push({ reasoning: 'Order it.', toolCalls: [{ name: 'write' }] });
    const [, request] = await send();
    await send({ type: 'mcp_approval_response', approval_request_id: request.id, approve: true });
    await send({ role: 'user', content: 'Thanks' });
    expect(shownToModel().slice(-6)).toEqual([
      'Order a pen',
      'reasoning',
      'call',
      'result',
      expect.stringContaining('write'),
      'Thanks',
    ]);
    expect(agent.writes()).toHaveLength(1);
  });

  test('parses structured output', async () => {
    model.queue.push('{"count":3}');
    const text = { format: zodTextFormat(z.object({ count: z.number() }), 'stock') };
    expect((await openai.responses.parse({ model: agentId, input: 'Count', text })).output_parsed).toEqual({
      count: 3,
    });
    expect(model.requests[0]!.body.text).toMatchObject({ format: { type: 'json_schema', name: 'stock' } });
  });

  test('starts a turn in the background, and cancels it', async () => {
    model.queue.push({ after: 'hang' });
    const { id, status } = await openai.responses.create({ model: agentId, input: 'Hi', background: true });
    expect(status).toBe('queued');
    await expect.poll(async () => (await openai.responses.retrieve(id)).status).toBe('in_progress');
    expect((await openai.responses.cancel(id)).status).toBe('cancelled');
  });

  test('joins its first turn when it retries after a lost reply, and does not retry a failed one', async () => {
    let losses = 1;
    const lossy = async (...args: Parameters<typeof fetch>) => {
      const reply = await fetch(...args);
      if (losses-- > 0) throw new TypeError('The connection was lost.');
      return reply;
    };
    await new OpenAI({ baseURL, apiKey, fetch: lossy }).responses.create({
      model: agentId,
      input: 'Only once',
    });
    expect(model.requests).toHaveLength(1);
    model.queue.push({ error: { status: 400 } });
    await expect(openai.responses.create({ model: agentId, input: 'Fail' })).rejects.toMatchObject({
      status: 502,
      code: 'PROVIDER_REJECTED',
    });
  });

  test('may send the options that only tune OpenAI, and is told which API to use', async () => {
    const tuning = {
      model: agentId,
      input: 'Hi',
      reasoning: { effort: 'max' },
      service_tier: 'flex',
      prompt_cache_options: { ttl: '30m' },
    } as const;
    const context_management = [{ type: 'compaction', compact_threshold: 200_000 }];
    expect((await openai.responses.create({ ...tuning, context_management })).status).toBe('completed');
    expect((await openai.responses.compact({ ...tuning, tools: [weather] })).output).toHaveLength(1);
    await expect(openai.chat.completions.create({ model: agentId, messages: [] })).rejects.toThrow(
      /404 .*only the Responses API/,
    );
  });

  test('lists agents as models', async () => {
    expect((await openai.models.list()).data).toMatchObject([{ id: agentId, object: 'model' }]);
    expect((await openai.models.retrieve(agentId)).id).toBe(agentId);
  });

  test('compacts a history, and goes on from the summary', async () => {
    model.queue.push('They chose Tuesday.');
    const history = [
      { role: 'system' as const, content: 'Be brief' },
      { role: 'user' as const, content: 'A long talk' },
    ];
    const { output } = await openai.responses.compact({ model: agentId, input: history });
    expect(JSON.stringify(output)).not.toContain('Tuesday');
    await openai.responses.create({ model: agentId, input: [...output, { role: 'user', content: 'When?' }] });
    expect(shownToModel().slice(-3)).toEqual(['Be brief', expect.stringContaining('Tuesday'), 'When?']);
  });
});

test("Vercel's AI SDK streams a turn with its own tool and a server tool, and goes on from it", async () => {
  const tools = {
    weather: tool({ inputSchema: z.object({ item: z.string() }), execute: async () => 'Sunny' }),
  };
  const settings = {
    model: createOpenAI({ baseURL, apiKey }).responses(agentId),
    tools,
    stopWhen: stepCountIs(3),
  };
  const messages = [{ role: 'user' as const, content: 'use weather read' }];
  const first = streamText({ ...settings, messages });
  expect((await Array.fromAsync(first.textStream)).join('')).toMatch(/Sunny.*read|read.*Sunny/);

  const history = (await first.steps).flatMap((step) => step.response.messages);
  const second = streamText({
    ...settings,
    messages: [...messages, ...history, { role: 'user', content: 'Thanks' }],
  });
  expect(await second.text).toBe('You said: Thanks');
  expect(shownToModel().at(-2)).toContain('Sunny');
});

test("OpenAI's Agents SDK streams a turn with its own tool and a server tool", async () => {
  const tools = [
    agentTool({
      name: 'weather',
      description: 'The weather',
      parameters: z.object({ item: z.string() }),
      execute: () => 'Sunny',
    }),
  ];
  const assistant = new Agent({ name: 'Assistant', model: new OpenAIResponsesModel(openai, agentId), tools });
  const run = await new Runner({ tracingDisabled: true }).run(assistant, 'use weather read', {
    stream: true,
  });
  const text = (await Array.fromAsync(run.toTextStream())).join('');
  await run.completed;
  expect(text).toMatch(/Sunny.*"did":"read"|"did":"read".*Sunny/);
  expect(run.finalOutput).toBe(text);
});

test("Tenon's own client keeps a conversation at the agent's address", async () => {
  const conversation = createAgentClient({ agentId, url: tenon.url, token: apiKey }).createConversation();
  const turn = conversation.prepareResponse('First', { pageContext: { route: '/orders/7' } });
  const first = await turn.stream().completed;
  expect(shownToModel().slice(-2)).toEqual([expect.stringContaining('/orders/7'), 'First']);
  expect((await turn.create()).id).toBe(first.id);
  await conversation.prepareResponse('Second').create();
  expect(shownToModel().slice(-3)).toEqual(['First', 'You said: First', 'Second']);
});

describe('WebSocket mode', () => {
  const open = (token: string) =>
    new WebSocket(`${baseURL}/responses`, { headers: { authorization: `Bearer ${token}` } });

  async function connect(token = apiKey) {
    const socket = open(token);
    const waiting: ((event: unknown) => void)[] = [];
    socket.on('message', (data) => {
      const event = JSON.parse(String(data));
      if (/^(error|response\.(completed|failed))$/.test(event.type)) waiting.shift()!(event);
    });
    await once(socket, 'open');
    const sendText = (text: string) => {
      socket.send(text);
      return new Promise((resolve) => waiting.push(resolve));
    };
    const send = (fields: object) =>
      sendText(JSON.stringify({ type: 'response.create', model: agentId, store: false, ...fields }));
    return { send, sendText, [Symbol.dispose]: () => socket.close() };
  }

  test('runs messages in order, and outlives a bad one', async () => {
    using socket = await connect();
    const [one, bad, two] = await Promise.all([
      socket.send({ input: 'One' }),
      socket.sendText('{'),
      socket.send({ input: 'Two' }),
    ]);
    expect([textOf(one.response), textOf(two.response)]).toEqual(['You said: One', 'You said: Two']);
    expect(bad).toMatchObject({ type: 'error', status: 400, error: { code: 'INVALID_JSON' } });
  });

  test('continues an unstored response on its own connection only, until a continuation fails', async () => {
    using socket = await connect();
    using other = await connect();
    const first = (await socket.send({ input: 'cobalt-91' })).response;
    const second = (await socket.send({ input: 'Again', previous_response_id: first.id })).response;
    expect(second.previous_response_id).toBe(first.id);
    expect(shownToModel().slice(-3)).toEqual(['cobalt-91', 'You said: cobalt-91', 'Again']);
    expect(await tablesHolding(tenon.services.db, 'cobalt-91')).toEqual([]);

    const next = { input: 'More', previous_response_id: second.id };
    expect((await other.send(next)).error.code).toBe('previous_response_not_found');
    const stray = [{ type: 'function_call_output', call_id: 'none', output: '1' }];
    expect((await socket.send({ ...next, input: stray })).error.code).toBe('INVALID_REQUEST');
    expect((await socket.send(next)).error.code).toBe('previous_response_not_found');
  });

  test('refuses a wrong key, and a key that is revoked while the connection is open', async () => {
    await expect(once(open('wrong'), 'open')).rejects.toThrow('401');
    const key = await tenon.owner.issueKey({ role: 'execute', tenantId: 'acme' });
    using socket = await connect(key.token);
    await tenon.owner.revokeKey({ id: key.id });
    expect(await socket.send({ input: 'Hi' })).toMatchObject({ status: 401 });
  });
});
