import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import { AGENT, deploy } from '../../examples/records/deploy.ts';
import { addSampleData } from '../../examples/records/sample-data.ts';
import { Store } from '../../examples/records/store.ts';
import { createHandler, createTools } from '../../examples/records/tools.ts';
import type { AgentResponse } from '../../sdk/contracts/responses.ts';
import { z } from 'zod';
import { createToolHandler, tool } from '../../sdk/index.ts';
import { publishAgent } from '../support/agents.ts';
import { CREDENTIAL, startApplication, toListener } from '../support/application.ts';
import { startModelServer } from '../support/model-server.ts';
import { startTenon } from '../support/stack.ts';
import { textOf, turnsAt } from '../support/turns.ts';

// The user's message is the call that the model makes, and its answer is the call's result.
const model = await startModelServer(
  ({ prompt, results }) => results.at(-1)?.output ?? { toolCalls: [JSON.parse(prompt)] },
);
const app = await startApplication();
const PORT = await getPort({ host: '127.0.0.1' });
const TENON_ACCOUNT_ROUTES = `${app.routes},localhost:${PORT}=http://127.0.0.1:${PORT}`;
const tenon = await startTenon({ ...model.settings(), TENON_ACCOUNT_ROUTES });
afterAll(() => Promise.all([tenon.stop(), app.close(), model.close()]));

const store = new Store(':memory:');
addSampleData(store);
// As in a serverless deployment, each request gets a handler of its own.
const serveRecords = () =>
  (app.listener = (request, response) => toListener(createHandler(store, CREDENTIAL))(request, response));
serveRecords();
await deploy(tenon.owner, { endpoint: app.endpoint, credential: CREDENTIAL, tools: createTools(store) });

function conversationOf(company: string, agentId = AGENT) {
  let last: AgentResponse | undefined;
  async function send(input: unknown) {
    const who = { tenant_id: company, end_user: { id: `${company}-rep` } };
    last = await turnsAt(tenon, agentId).create({ ...who, input, conversation_id: last?.conversation_id });
    return textOf(last);
  }
  const request = () => last!.output.find(({ type }) => type === 'mcp_approval_request');
  return {
    request,
    call: (name: string, input = {}) => send(JSON.stringify({ name, arguments: input })),
    approve: () =>
      send([{ type: 'mcp_approval_response', approval_request_id: request()!.id, approve: true }]),
  };
}

const valueOf = (name: string, answer: string) => new RegExp(`"${name}":"([^"]+)"`).exec(answer)![1];
const deal = () => store.list({ company: 'north', user: '' })[0];

test("a member reads only their own company's records, for as long as they are a member", async () => {
  const south = conversationOf('south');
  expect(await south.call('list_records')).toMatch(/^(?!.*Warehouse).*Cold storage/s);
  expect(await south.call('propose_change', { recordId: 'n1', status: 'lost' })).toContain(
    'There is no record n1',
  );
  store.database.exec(`delete from members where company = 'south'`);
  expect(await south.call('list_records')).toContain('APPLICATION_DENIED');
});

test('a proposal is saved after review, and a repeat finds its receipt', async () => {
  const north = conversationOf('north');
  const change = { recordId: 'n1', status: 'won' };
  const proposalId = valueOf('proposalId', await north.call('propose_change', change));
  for (const version of [1, 2]) {
    await north.call('save_change', { ...change, proposalId });
    expect(deal().version).toBe(version);
    expect(await north.approve()).toContain('"version":2');
  }
  expect(deal()).toMatchObject({ status: 'won', version: 2 });
});

test('a report is read in a later turn', async () => {
  const north = conversationOf('north');
  const reportId = valueOf('reportId', await north.call('start_report'));
  expect(await north.call('get_report', { reportId })).toContain('pending');
  store.writeReports();
  expect(await north.call('get_report', { reportId })).toContain('"ready"');
});

test('repeating a write whose outcome is unknown needs approval, though the action does not', async () => {
  const north = conversationOf('north');
  app.listener = (_request, response) => void response.destroy();
  expect(await north.call('start_report')).toContain('OUTCOME_UNKNOWN');
  serveRecords();
  await north.call('start_report');
  expect(north.request()).toMatchObject({ name: 'start_report' });
  expect(await north.approve()).toContain('reportId');
});

test('a conversation goes on through a rolling deploy that changes a schema', async () => {
  const find = (input: z.ZodType, served: string) =>
    tool({ name: 'find', description: 'Finds.', input, run: () => served })();
  const [before, after] = [
    find(z.object({ id: z.string() }), 'by id'),
    find(z.object({ name: z.string() }), 'by name'),
  ];
  const serve = (...tools: (typeof before)[]) =>
    (app.listener = toListener(createToolHandler({ tools, credential: CREDENTIAL })));
  const register = (...tools: (typeof before)[]) =>
    tenon.owner.applications.save({ name: 'finder', endpoint: app.endpoint, credential: CREDENTIAL, tools });
  await register(before);
  const chat = conversationOf(
    'north',
    await publishAgent(tenon.owner, {
      actions: [{ application: 'finder', tool: 'find', sideEffectFree: true }],
    }),
  );
  serve(before);
  expect(await chat.call('find', { id: '1' })).toContain('by id');
  serve(after, before);
  expect(await chat.call('find', { id: '1' })).toContain('by id');
  await register(after, before);
  expect(await chat.call('find', { name: 'a' })).toContain('by name');
  serve(after);
  expect(await chat.call('find', { name: 'a' })).toContain('by name');
  serveRecords();
});

// Last, because it points the application at its own process.
test('the example talks in a terminal, through an approval and a failed turn', async () => {
  model.queue.push(
    { error: { status: 400, message: 'Not now.' } },
    { toolCalls: [{ name: 'propose_change', arguments: { recordId: 'n1', status: 'won' } }] },
    ({ results }) => ({ toolCalls: [{ name: 'save_change', arguments: results[0].output }] }),
  );
  const child = spawn(process.execPath, ['examples/records/main.ts'], {
    env: { PORT: String(PORT), TENON_URL: tenon.url, TENON_TOKEN: tenon.ownerKey },
  });
  child.stdin.end('Hello\n\nWe won the shelving deal\nyes\n');
  expect(await text(child.stdout)).toMatch(/Not now.*Run save_change.*save_change: completed.*"version":2/s);
});
