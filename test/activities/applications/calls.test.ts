import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import express from 'express';
import { Webhook } from 'standardwebhooks';
import { afterAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  cancelApplicationCalls,
  prepareApplicationCall,
  readApplicationResult,
  type ApplicationCall,
} from '../../../activities/applications/calls.ts';
import { findApplications } from '../../../activities/applications/catalogue.ts';
import { newId } from '../../../infra/ids.ts';
import type { Invocation } from '../../../sdk/contracts/application.ts';
import { JsonText } from '../../../sdk/contracts/json.ts';
import {
  createToolHandler,
  stringifyJson,
  toNodeHandler,
  tool,
  type ApplicationDeclaration,
  type ConfiguredTool,
  type ToolHandlerOptions,
} from '../../../sdk/index.ts';
import { CREDENTIAL, startApplication, toListener } from '../../support/application.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { historyText } from '../../support/histories.ts';
import { startTenon } from '../../support/stack.ts';

const app = await startApplication();
const tenon = await startTenon({ TENON_ACCOUNT_ROUTES: `${app.routes},down.test=http://127.0.0.1:1` });
const { owner, services, accountId } = tenon;
afterAll(() => Promise.all([tenon.stop(), app.close()]));
await owner.tenants.save({ tenantId: 'acme' });

const register = (tools: ApplicationDeclaration['tools'], changes: Partial<ApplicationDeclaration> = {}) =>
  owner.applications.save({
    name: 'shop',
    endpoint: app.endpoint,
    credential: CREDENTIAL,
    tools,
    ...changes,
  });

function serve(tools: ConfiguredTool[], options: Partial<ToolHandlerOptions> = {}) {
  app.listener = toNodeHandler(createToolHandler({ tools, credential: CREDENTIAL, ...options }));
}

async function deploy(
  definition: Partial<Parameters<typeof tool>[0]>,
  changes: Partial<ApplicationDeclaration> = {},
) {
  const tools = [tool({ name: 'act', description: 'Acts.', input: z.object({}), run() {}, ...definition })()];
  serve(tools);
  await register(tools, changes);
}

/** An application in another language: a plain declaration and a listener of its own. */
async function deployByHand(
  listener: (body: Invocation, response: ServerResponse, request: IncomingMessage) => unknown,
  changes = {},
) {
  app.listener = async (request, response) =>
    void (await listener(JSON.parse(await text(request)), response, request));
  await register([{ name: 'act', description: 'Acts.', inputSchema: { type: 'object' } }], changes);
}

async function prepare(input: unknown = {}, changes: Partial<ApplicationCall> = {}) {
  const [{ tools }] = await findApplications(services, accountId, ['shop']);
  const ids = { conversationId: newId('conv'), responseId: newId('resp'), idempotencyKey: newId('key') };
  const target = {
    application: 'shop',
    tool: 'act',
    revision: tools[0].revision,
    input: new JsonText(stringifyJson(input)),
  };
  return prepareApplicationCall(services, { accountId, tenantId: 'acme', ...ids, ...target, ...changes });
}

async function send(id: string) {
  await services.temporal.workflow.execute('applicationCall', {
    workflowId: id,
    args: [id],
    taskQueue: services.settings.TENON_TASK_QUEUE,
  });
  const result = await readApplicationResult(services, id);
  return result.ok ? { ...result, output: result.output.parse() } : result;
}

const call = async (...args: Parameters<typeof prepare>) => send(await prepare(...args));
const failure = (code: string, message = '') => ({
  ok: false,
  error: { code, message: expect.stringContaining(message) },
});
const callBack = ({ url, token }: { url: string; token: string }, method: string, input: unknown = null) =>
  fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ method, input }),
  });

describe("the SDK's handler", () => {
  test('gets the verified caller, its options and the input, and its results are committed', async () => {
    const tools = [
      tool({
        name: 'act',
        description: 'Acts.',
        input: z.object({ id: z.string().refine(async (id) => id !== 'none', 'No such order') }),
        output: z.object({ status: z.string(), seen: z.unknown() }),
        options: z.object({ region: z.string(), depth: z.number().default(2) }),
        async run({ id }, ctx) {
          await ctx.emitResult({ step: 1 });
          await ctx.emitResult({ step: 2 }, { content: 'Halfway' });
          const { tenantId, user, sessionId, options } = ctx;
          await ctx.finish(
            { status: 'cancelled', seen: { id, tenantId, user, sessionId, options } },
            { content: 'It was cancelled.' },
          );
        },
      })({ region: 'eu' }),
    ];
    serve(tools);
    await register(tools);
    const user = { id: 'יוזר 100%', email: 'a+b@example.test' };
    const id = await prepare({ id: 'nul\0' }, { user, conversationId: 'conv_1' });
    expect(await send(id)).toEqual({
      ok: true,
      output: {
        status: 'cancelled',
        seen: {
          id: 'nul\0',
          tenantId: 'acme',
          user,
          sessionId: 'conv_1',
          options: { region: 'eu', depth: 2 },
        },
      },
      content: 'It was cancelled.',
      emitted: [{ step: 1 }, 'Halfway'],
    });
    expect(await historyText(services, [id])).not.toMatch(/credential|example\.test|Halfway/);
    expect(await call({ id: 'none' })).toMatchObject(failure('INVALID_INPUT', 'No such order'));
  });

  test.each([
    ['no parser', express.urlencoded(), { ok: true }],
    ['express.json()', express.json(), { ok: false }],
    ['express.raw()', express.raw({ type: '*/*' }), { ok: true }],
  ])(
    'is mounted in Express after %s, and never gets a rounded number',
    async (_, parser, withLongInteger) => {
      const inputs: unknown[] = [];
      const input = z.looseObject({});
      const tools = [tool({ name: 'act', description: '', input, run: (given) => inputs.push(given) })()];
      const handler = toNodeHandler(createToolHandler({ tools, credential: CREDENTIAL }));
      app.listener = express().use(parser).post('/tools', handler);
      await register(tools);
      const [usual, long] = [{ text: 'é\u2028"', 2: 1.5, 1: null }, { id: 2n ** 60n + 1n }];
      expect(await call(usual)).toMatchObject({ ok: true, output: 1 });
      expect(await call(long)).toMatchObject(withLongInteger);
      expect(inputs).toEqual(withLongInteger.ok ? [usual, long] : [usual]);
    },
  );

  test.each(['http-tool/v1', 'http-tool/v2'] as const)(
    'speaks %s, for a value, an error and a bad output',
    async (protocol) => {
      const run = ({ mode }: { mode: string }) => {
        if (mode === 'throw') throw new Error(`Out of stock ${CREDENTIAL}`);
        return mode === 'good' ? { total: 2n ** 60n } : 'not an object';
      };
      await deploy(
        {
          input: z.object({ mode: z.string() }),
          output: z.object({ total: z.unknown() }),
          run: run as never,
        },
        { protocol },
      );
      expect(await call({ mode: 'good' })).toMatchObject({ output: { total: 2n ** 60n } });
      expect(await call({ mode: 'throw' })).toMatchObject(
        failure('APPLICATION_ERROR', 'Out of stock [REDACTED]'),
      );
      expect(await call({ mode: 'bad' })).toMatchObject(failure('INVALID_OUTPUT', 'The tool ran'));
    },
  );

  test('refuses a changed schema before business code, accepts rewording, and can serve two contracts', async () => {
    const act = (input: z.ZodType, result: string, description = 'Acts.') =>
      tool({ name: 'act', description, input, run: () => result })();
    const before = act(z.object({ id: z.string() }), 'old');
    const after = act(z.object({ id: z.number() }), 'new');
    await register([before]);
    serve([act(z.object({ id: z.string().describe('The id') }), 'reworded', 'Does it.')]);
    expect(await call({ id: 'a' })).toMatchObject({ output: 'reworded' });
    serve([after]);
    expect(await call({ id: 'a' })).toMatchObject(
      failure('APPLICATION_INCOMPATIBLE', '/inputSchema/properties/id/type: expected "number", got "string"'),
    );

    serve([after, before]);
    const planned = await prepare({ id: 'a' });
    await register([after, before]);
    expect([await send(planned), await call({ id: 1 })]).toMatchObject([
      { output: 'old' },
      { output: 'new' },
    ]);
  });

  test('takes either credential during a rotation, and no other', async () => {
    const tools = [tool({ name: 'act', description: 'Acts.', input: z.object({}), run: () => 1 })()];
    const credential = 'n'.repeat(32);
    const { revision } = await register(tools);
    serve(tools, { credential: [credential, CREDENTIAL] });
    expect(await call()).toMatchObject({ ok: true });
    expect(await register(tools, { credential })).toMatchObject({ revision, changes: ['credential'] });
    expect(await call()).toMatchObject({ ok: true });
    serve(tools);
    expect(await call()).toMatchObject(failure('APPLICATION_DENIED', 'not signed'));
  });

  test('denies altered identity headers, and never offers unverified ones', async () => {
    const tools = [
      tool({ name: 'act', description: 'Acts.', input: z.object({}), run: (_input, ctx) => ctx.tenantId })(),
    ];
    await register(tools);
    const listener = toListener(createToolHandler({ tools, credential: CREDENTIAL }));
    app.listener = (request, response) => {
      request.rawHeaders.push('x-tenon-user-id', 'admin');
      listener(request, response);
    };
    expect(await call()).toMatchObject(failure('APPLICATION_DENIED'));
    serve(tools, { credential: undefined, authorize: () => true });
    expect(await call()).toMatchObject(failure('APPLICATION_ERROR', 'not verified'));
    serve(tools, { authorize: async () => false });
    expect(await call()).toMatchObject(failure('APPLICATION_DENIED'));
    expect(() => createToolHandler({ tools })).toThrow('credential');
  });

  test.each([
    [{ method: 'GET' }, 405],
    [{ method: 'POST', body: '{"contract":1}' }, 400],
    [{ method: 'POST', body: ' '.repeat(2 ** 20 + 1) }, 413],
  ])('answers a bad request with a status (%#)', async (init, status) => {
    const reply = await createToolHandler({ tools: [], credential: CREDENTIAL })(
      new Request(app.endpoint, init),
    );
    expect(reply.status).toBe(status);
  });

  test('a deadline and a cancel abort the request, and leave a write unknown', async () => {
    const aborted: number[] = [];
    let started = Promise.withResolvers<void>();
    const run: Parameters<typeof tool>[0]['run'] = (_input, { signal, sequence }) =>
      new Promise((_resolve, reject) => {
        started.resolve();
        signal.addEventListener('abort', () => (aborted.push(sequence), reject(signal.reason)));
      });
    await deploy({ run }, { timeoutMs: 1500 });
    expect(await Promise.all([call(), call({}, { sideEffectFree: true })])).toMatchObject([
      failure('OUTCOME_UNKNOWN'),
      { ok: false },
    ]);

    await deploy({ run }, { timeoutMs: 300_000 });
    started = Promise.withResolvers();
    const calling = call({}, { responseId: 'resp_cancelled' });
    await started.promise;
    await cancelApplicationCalls(services, 'resp_cancelled');
    expect(await calling).toMatchObject(failure('OUTCOME_UNKNOWN', 'stopped'));
    await expect.poll(() => aborted).toHaveLength(3);
  });
});

describe('the wire', () => {
  test('a request is signed, and a callback token serves one call and its methods', async () => {
    const seen = Promise.withResolvers<unknown[]>();
    await deployByHand(async (body, response, request) => {
      const verified = new Webhook(CREDENTIAL, { format: 'raw' }).verify(
        JSON.stringify(body),
        request.headers as never,
      );
      const statuses = [];
      for (const [token, method] of [
        [`${body.callback!.token}x`, 'finish'],
        [body.callback!.token, 'emit'],
        [body.callback!.token, 'returned'],
        [body.callback!.token, 'finish'],
        [body.callback!.token, 'finish'],
      ]) {
        const reply = await callBack(
          { ...body.callback!, token },
          method,
          method === 'finish' ? { status: 'ok', value: 7 } : null,
        );
        statuses.push(reply.ok ? await reply.json() : reply.status);
      }
      seen.resolve([verified, request.headers, statuses]);
      response.destroy();
    });
    expect(await call({ id: 1 }, { user: { id: 'raw-user-id', email: 'a+b@example.test' } })).toMatchObject({
      ok: true,
      output: 7,
    });
    const [body, headers, statuses] = await seen.promise;
    expect(Object.keys(body!)).toEqual([
      'contract',
      'sessionId',
      'environment',
      'sequence',
      'tool',
      'input',
      'deadlineAtMs',
      'options',
      'callback',
    ]);
    expect(headers).toMatchObject({
      authorization: `Bearer ${CREDENTIAL}`,
      'x-tenon-tenant-id': 'acme',
      'x-tenon-user-email': 'a+b@example.test',
    });
    expect(statuses).toEqual([403, 403, 1, 2, 403]);
    expect(await tablesHolding(services.db, 'raw-user-id')).toEqual([]);
  });

  test.each<[string, (response: ServerResponse) => unknown]>([
    ['a lost reply', (response) => response.destroy()],
    ['a status other than 200', (response) => response.writeHead(307, { location: '/elsewhere' }).end()],
    ['a malformed reply', (response) => response.end('<html>')],
    ['"completed" with no finish', (response) => response.end('{"type":"completed"}')],
    ['a reply over the limit', (response) => response.end(' '.repeat(4 * 2 ** 20 + 1))],
  ])('%s is unknown, and a repeat has the same operation key', async (_what, answer) => {
    const keys: unknown[] = [];
    await deployByHand(
      (_body, response, { headers }) => (keys.push(headers['x-tenon-operation-key']), answer(response)),
    );
    const conversationId = newId('conv');
    for (const input of [{ id: 1 }, { id: 1 }, { id: 2 }])
      expect(await call(input, { conversationId })).toMatchObject(failure('OUTCOME_UNKNOWN'));
    expect(keys.map((key) => key === keys[0])).toEqual([true, true, false]);
  });

  test('a failure before any byte is reported as not sent, and one key is one call', async () => {
    await deployByHand(() => {}, { endpoint: 'http://down.test/tools' });
    const [first, second] = await Promise.all([1, 2].map(() => prepare({}, { idempotencyKey: 'same' })));
    expect(second).toBe(first);
    expect(await send(first)).toMatchObject(failure('HTTP_NETWORK_ERROR', 'was not sent'));
  });
});

test('registration is idempotent, names the setting that opens a local address, and never shows the credential', async () => {
  const tools = [{ name: 'act', description: 'Acts.', inputSchema: { type: 'object' } }];
  const named = { name: 'other' };
  await expect(register(tools, { endpoint: 'http://localhost:3000/tools' })).rejects.toThrow(
    'localhost:3000=http://127.0.0.1:3000 to TENON_ACCOUNT_ROUTES',
  );
  await expect(register([{ ...tools[0], inputSchema: { $ref: '#/$defs/gone' } }])).rejects.toMatchObject({
    issues: [{ path: 'tools[0].inputSchema' }],
  });
  expect(await register(tools, { ...named, dryRun: true })).toMatchObject({ changes: ['created'] });
  expect(await register(tools, named)).toMatchObject({ changes: ['created'], revision: 1 });
  expect(await register(tools, named)).toMatchObject({ changes: [], revision: 1 });
  const inspected = await owner.applications.inspect(named);
  expect(inspected).toMatchObject({ timeoutMs: 30_000, tools });
  expect([
    JSON.stringify(inspected).includes('credential'),
    await tablesHolding(services.db, '0123456789'),
  ]).toEqual([false, []]);
});
