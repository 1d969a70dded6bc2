import assert from 'node:assert/strict';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Tenon } from '../../../sdk/index.ts';
import { ACCESS_TOKEN, API_HOST, API_KEY, describeApi, trades } from '../api.ts';
import { api, tenon, type Bench } from '../bench.ts';
import { measure, work, type Load, type Work } from '../measure.ts';
import type { Row } from '../table.ts';
import {
  EXTENSION,
  extension,
  importQuotes,
  outputOf,
  publish,
  quotes,
  testAndPublish,
  type Drafted,
} from '../tools.ts';
import { directly, quote, throughTenon, tradesIn, type Read } from './runs.ts';

const SHORT: Load = { seconds: 2 };

function reading(name: string, read: Read, tools = quotes, tenonsRead = read): Row {
  return {
    name,
    run: async (bench) =>
      measure(
        { tenon: throughTenon(await bench.get(tools), tenonsRead), floor: await directly(bench, read) },
        SHORT,
      ),
  };
}

const redacted = trades.sensitive.map((trade) => ({ ...trade, password: '[REDACTED]' }));

function writing(name: string, fields: () => object): Row {
  return {
    name,
    async run(bench) {
      const [{ pid, run }, { url }] = [await bench.get(quotes), await bench.get(api)];
      const written = work({
        pid,
        send: (turn) => run('createOrder', { body: quote.input(turn) }, fields()),
        check: (reply, turn) => assert.deepEqual(outputOf(reply), quote.input(turn)),
      });
      const floor = work({
        send: (turn) =>
          bench.call(url, '/orders', { 'x-api-key': API_KEY }, JSON.stringify(quote.input(turn))),
        check: (reply, turn) => assert.deepEqual(JSON.parse(String(reply)), quote.input(turn)),
      });
      return measure({ tenon: written, floor }, SHORT);
    },
  };
}

/** Plays the person who gives consent, from the connect link to the provider's redirect back. */
async function consent(origin: string, link: string) {
  const headers = { authorization: `Bearer ${link.split('#')[1]}` };
  const started = await fetch(`${origin}/oauth/start`, { method: 'POST', headers });
  const asked = new URL((await started.json()).url).searchParams;
  const back = await fetch(`${asked.get('redirect_uri')}?code=granted&state=${asked.get('state')}`, {
    headers: { cookie: started.headers.getSetCookie()[0].split(';')[0] },
    redirect: 'manual',
  });
  assert.match(back.headers.get('location')!, /#connected$/);
}

async function quotesBehindOAuth(bench: Bench) {
  (await bench.get(api)).pages.set('/token', (_request, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ access_token: ACCESS_TOKEN, token_type: 'Bearer', expires_in: 3600 }));
  });
  const origin = `https://${API_HOST}`;
  const flow = { authorizationUrl: `${origin}/authorize`, tokenUrl: `${origin}/token`, scopes: {} };
  const document = describeApi(origin, { type: 'oauth2', flows: { authorizationCode: flow } });
  const tools = await bench.get(extension);
  const drafted = await importQuotes(tools, { tenantId: 'with-oauth', document });
  const link = await tools.oauth.connectLink({ ...drafted.target, key: 'key' });
  await consent((await bench.get(tenon)).url, link.url);
  return publish(bench, drafted);
}

async function throughSdk(bench: Bench) {
  const [{ pid, token, target }, { url }] = [await bench.get(quotes), await bench.get(tenon)];
  const tools = new Tenon({ url, token }).use(EXTENSION);
  return work({
    pid,
    send: (turn) => tools.run({ ...target, resource: quote.tool, input: quote.input(turn) }),
    check: (result, turn) => assert.deepEqual(result.ok && result.output, quote.expected(turn)),
  });
}

function overMcp(name: string, read: Read): Row {
  return {
    name,
    async run(bench) {
      const [{ pid, token }, { url }] = [await bench.get(quotes), await bench.get(tenon)];
      const client = new Client({ name: 'bench', version: '1' }, { versionNegotiation: { mode: 'auto' } });
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
      const tool = (await client.listTools()).tools.find((offered) => offered.name.includes(read.tool))!;
      const timed = work({
        pid,
        send: (turn) => client.callTool({ name: tool.name, arguments: read.input(turn) }),
        check: (result, turn) => assert.deepEqual(result.structuredContent, read.expected(turn)),
      });
      return measure({ tenon: timed, floor: await directly(bench, read) }, SHORT).finally(() =>
        client.close(),
      );
    },
  };
}

const testingAndPublishing: Row = {
  name: 'test, then publish',
  async run(bench) {
    const tools = await bench.get(extension);
    let drafted: Drafted;
    const timed = work({
      async prepare(turn) {
        drafted = await importQuotes(tools, { tenantId: `publisher-${turn}`, operations: [quote.tool] });
      },
      send: () => testAndPublish(tools, drafted),
      check: ({ version }) => assert.equal(version, 1),
    });
    return measure({ tenon: timed }, { count: 20 });
  },
};

/** One shared implementation, with each tenant's own key. Tenants share no isolate. */
function takingTurns(tenants: number): Row {
  return {
    name: `run, ${tenants.toLocaleString('en')} tenants taking turns`,
    async run(bench) {
      const [{ url, ownerKey, pid }, tools] = [await bench.get(tenon), await bench.get(extension)];
      const drafted = await importQuotes(tools, { shared: true });
      await testAndPublish(tools, drafted);
      const { implementationId } = drafted.target;
      const targetOf = (turn: number) => ({ implementationId, tenantId: `turn-taker-${turn % tenants}` });
      const { setup } = await tools.authoring.draft({ implementationId });
      const values = { secrets: { [setup.schema[0].key]: API_KEY }, approvePermissions: true };
      const connecting = work({
        send: (turn) => tools.connections.setup({ ...targetOf(turn), ...values, expectedRevision: 1 }),
        check: ({ connected }) => assert(connected),
      });
      await measure({ tenon: connecting }, { count: tenants, callers: 4 });

      const headers = { authorization: `Bearer ${ownerKey}` };
      const bodyOf = (turn: number) => ({
        ...targetOf(turn),
        resource: quote.tool,
        input: quote.input(turn),
      });
      const timed = work({
        pid,
        send: (turn) => bench.call(url, '/api/run', headers, JSON.stringify(bodyOf(turn))),
        check: (reply, turn) => assert.deepEqual(outputOf(reply), quote.expected(turn)),
      });
      return measure({ tenon: timed }, { count: tenants + 500 });
    },
  };
}

/** Tenants that are all as busy as each other, so that none is owed a quiet machine. */
function allBusy(tenants: number, callers: number): Row {
  return {
    name: `run, ${callers} callers of ${tenants} tenants`,
    async run(bench) {
      const tools = await bench.get(extension);
      const sides: Work[] = [];
      for (let index = 0; index < tenants; index++) {
        const drafted = await importQuotes(tools, { tenantId: `busy-${index}`, operations: [quote.tool] });
        sides.push(throughTenon(await publish(bench, drafted), quote));
      }
      const timed = { ...sides[0], send: (turn: number) => sides[turn % tenants].send(turn) };
      return measure({ tenon: timed }, { callers, seconds: 4, warmUpSeconds: 3 });
    },
  };
}

export const toolRows: Row[] = [
  reading('run, 100 kB reply', tradesIn('100kB')),
  reading('run, 5 MB reply', tradesIn('5MB')),
  reading('run, 1 MB reply with 7,000 fields to redact', tradesIn('sensitive'), quotes, {
    ...tradesIn('sensitive'),
    expected: () => redacted,
  }),
  writing('run, a write', () => ({})),
  writing('run, a write with an idempotency key', () => ({ idempotencyKey: crypto.randomUUID() })),
  reading('run behind OAuth', quote, quotesBehindOAuth),
  { name: 'run through the SDK', run: async (bench) => measure({ tenon: await throughSdk(bench) }, SHORT) },
  overMcp('run through MCP', quote),
  overMcp('run through MCP, 1 MB reply', tradesIn('1MB')),
  testingAndPublishing,
  allBusy(2, 96),
  allBusy(32, 96),
  takingTurns(200),
  takingTurns(2000),
];
