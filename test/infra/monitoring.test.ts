import { once } from 'node:events';
import { createServer } from 'node:http';
import { registerHooks } from 'node:module';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { z } from 'zod';

const loaded: string[] = [];
registerHooks({ resolve: (name, context, next) => (loaded.push(name), next(name, context)) });
const { createToolHandler, tool } = await import('../../sdk/index.ts');
const { publishAgent } = await import('../support/agents.ts');
const { CREDENTIAL, startApplication, toListener } = await import('../support/application.ts');
const { joinTenon, spawnTenon, startTenon } = await import('../support/stack.ts');
const { API_HOST, API_SECRET, publishTool } = await import('../support/tools.ts');
const { startRemotes, turnsAt } = await import('../support/turns.ts');

const exports: { type?: string; body: string }[] = [];
const collector = createServer(async (request, response) => {
  const body = await text(request);
  if (request.url === '/v1/traces') exports.push({ type: request.headers['content-type'], body });
  response.end();
});
await once(collector.listen(0, '127.0.0.1'), 'listening');

const [remotes, application] = await Promise.all([startRemotes(), startApplication()]);
const plain = await startTenon({ ...remotes.settings, TENON_ACCOUNT_ROUTES: application.routes }, ['api']);
const [apiMetrics, workerMetrics] = [await getPort(), await getPort()];
const watched = {
  ...plain.environment,
  TENON_PORT: undefined,
  TENON_PUBLIC_URL: plain.url,
  TENON_LOG_LEVEL: 'debug',
  OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  OTEL_BSP_SCHEDULE_DELAY: '20',
};
const [api, worker] = await Promise.all([
  spawnTenon('api', { ...watched, TENON_METRICS_PORT: String(apiMetrics) }),
  spawnTenon('worker', {
    ...watched,
    TENON_METRICS_PORT: String(workerMetrics),
    OTEL_SERVICE_NAME: 'worker',
  }),
]);
afterAll(async () => {
  await Promise.all([api.kill(), worker.kill(), remotes.close(), application.close()]);
  await plain.stop();
  collector.close();
});

const note = tool({
  name: 'note',
  description: 'Take a note',
  input: z.object({ item: z.string() }),
  run: (input, ctx) => ctx.finish(input),
})();
const handler = createToolHandler({ tools: [note], credential: CREDENTIAL });
const passedOn: (string | null)[] = [];
application.listener = toListener(
  (request) => (passedOn.push(request.headers.get('traceparent')), handler(request)),
);
await plain.owner.applications.save({
  name: 'app',
  endpoint: application.endpoint,
  credential: CREDENTIAL,
  tools: [note],
});
const { target } = await publishTool(plain.owner);
const actions = [{ application: 'app', tool: 'note', approval: 'never' as const }];
const turns = turnsAt(api, await publishAgent(plain.owner, { tenantTools: ['tools'], actions }));

const valuesOf = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** A trace's spans, each with the names from its root down to it. */
function spansOf(traceId: string) {
  const spans = exports
    .filter(({ type }) => type === 'application/json')
    .flatMap(({ body }) => JSON.parse(body).resourceSpans)
    .flatMap(({ resource, scopeSpans }) =>
      scopeSpans[0].spans.map((span) => ({
        ...span,
        service: valuesOf(resource.attributes)['service.name'],
      })),
    )
    .filter((span) => span.traceId === traceId);
  const pathOf = ({ name, parentSpanId }) => {
    const parent = spans.find(({ spanId }) => spanId === parentSpanId);
    return parent ? `${pathOf(parent)} > ${name}` : name;
  };
  return spans.map((span) => ({ ...span, path: pathOf(span), attributes: valuesOf(span.attributes) }));
}
const pathsOf = (traceId: string) =>
  spansOf(traceId)
    .map(({ path }) => path)
    .toSorted();
const linesOf = ({ output }) =>
  output()
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));
const scrape = async (port: number) => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
const traceparentOf = (traceId: string, flags = '01') => `00-${traceId}-00f067aa0ba902b7-${flags}`;

test("one trace follows a turn from its caller's span, through the worker, to the model, the API and the application", async () => {
  const traceId = 'a1'.repeat(16);
  const reply = await turns.post(
    { input: 'use read note' },
    { headers: { traceparent: traceparentOf(traceId) } },
  );
  const { id } = await reply.json();
  expect(reply.headers.get('x-trace-id')).toBe(traceId);
  const turn = 'POST /v1/responses > start responseTurn';
  await expect
    .poll(() => pathsOf(traceId))
    .toEqual(
      expect.arrayContaining([
        `${turn} > callTool > agent call > GET`,
        `${turn} > sendApplicationCall > POST`,
        expect.stringMatching(`^${turn} > takeStep > chat `),
        `${turn} > takeStep > turn completed`,
      ]),
    );
  const named = (name: string) => spansOf(traceId).find((span) => span.name === name);
  expect(named('POST /v1/responses')).toMatchObject({
    service: 'tenon',
    parentSpanId: '00f067aa0ba902b7',
    attributes: {
      'tenon.request.id': reply.headers.get('x-request-id'),
      'tenon.account.id': plain.accountId,
    },
  });
  expect(named('start responseTurn').attributes).toMatchObject({
    'tenon.workflow.id': id,
    'tenon.tenant.id': 'acme',
  });
  expect(named('GET')).toMatchObject({
    service: 'worker',
    attributes: { 'server.address': API_HOST, 'http.response.status_code': 200 },
  });
  expect(passedOn).toEqual([expect.stringContaining(traceId)]);
  expect(remotes.api.requests.at(-1)!.headers).not.toHaveProperty('traceparent');
});

test('runs at the same time keep their own traces, and a failed one is marked', async ({
  onTestFinished,
}) => {
  const { answer } = remotes.api;
  onTestFinished(() => void (remotes.api.answer = answer));
  remotes.api.answer = ({ method }, response) =>
    method === 'POST' ? void response.writeHead(400).end() : {};
  const replies = await Promise.all(
    ['read', 'write', 'read'].map((resource) =>
      api.post('run', { ...target, extensionKey: 'tools', resource }),
    ),
  );
  const [read, write, again] = replies.map(({ headers }) => headers.get('x-trace-id')!);
  for (const [traceId, method] of [
    [read, 'GET'],
    [write, 'POST'],
    [again, 'GET'],
  ]) {
    await expect
      .poll(() => pathsOf(traceId))
      .toEqual(['POST /api/run', 'POST /api/run > run call', `POST /api/run > run call > ${method}`]);
  }
  expect(spansOf(write).find(({ name }) => name === 'run call')).toMatchObject({
    status: { code: 2 },
    attributes: { 'error.type': 'HTTP_ERROR', 'tenon.tool': 'write' },
  });
});

test("an error's ids find its lines in the log, in the API and in the worker", async () => {
  const error = await api.owner
    .use('tools')
    .run({ tenantId: 'acme', implementationId: 'missing' })
    .catch((thrown) => thrown);
  await expect
    .poll(() => linesOf(api).filter(({ requestId }) => requestId === error.requestId))
    .toMatchObject([
      {
        level: 'info',
        traceId: error.traceId,
        route: '/api/run',
        status: 404,
        errorCode: 'NOT_FOUND',
        accountId: plain.accountId,
      },
    ]);

  remotes.model.queue.push({ error: { status: 400, message: 'marker-provider' } });
  const reply = await turns.post({ input: 'marker-refused' });
  const { responseId, code } = (await reply.json()).error;
  await expect
    .poll(() => linesOf(worker).find(({ msg }) => msg === 'a turn failed'))
    .toMatchObject({ responseId, errorCode: code, traceId: reply.headers.get('x-trace-id') });
});

test('each message of a WebSocket is a request of its own', async () => {
  const socket = new WebSocket(`${api.url}/v1/responses`, {
    headers: { authorization: `Bearer ${api.ownerKey}` },
  });
  await once(socket, 'open');
  socket.send('{}');
  const { requestId } = JSON.parse((await once(socket, 'message'))[0]).error;
  socket.close();
  await expect
    .poll(() => linesOf(api).filter((line) => line.requestId === requestId))
    .toMatchObject([{ status: 400, errorCode: 'INVALID_REQUEST', accountId: plain.accountId }]);
});

test('metrics count what happened, on their own port only', async () => {
  const [ofApi, ofWorker] = (await Promise.all([apiMetrics, workerMetrics].map(scrape))).map((page) =>
    page.split('\n'),
  );
  expect(ofApi).toEqual(
    expect.arrayContaining([
      'tenon_request_duration_seconds_count{method="POST",route="/api/run",status="200"} 3',
      'tenon_call_duration_seconds_count{mode="run",error=""} 2',
      'tenon_call_duration_seconds_count{mode="run",error="HTTP_ERROR"} 1',
      'tenon_upstream_duration_seconds_count{status="4xx",error=""} 1',
      'tenon_backlog{kind="running_turns"} 0',
      'tenon_database_up 1',
      expect.stringMatching(/^nodejs_eventloop_lag_p99_seconds /),
    ]),
  );
  expect(ofWorker).toEqual(
    expect.arrayContaining([
      'tenon_turns_total{status="completed",error=""} 1',
      'tenon_turns_total{status="failed",error="PROVIDER_REJECTED"} 1',
      'tenon_activity_duration_seconds_count{activity="callTool",error=""} 1',
      expect.stringMatching(/^tenon_model_tokens_total\{provider="openai",type="input"\} [1-9]/),
    ]),
  );
  expect(await (await fetch(`${api.url}/metrics`)).text()).not.toContain('tenon_');
});

test('no secret, prompt, input, path or query is in a span, a metric or the log', async () => {
  await turns.create({ input: 'marker-prompt', end_user: { id: 'marker-user', email: 'marker@acme.test' } });
  await api.post('run', {
    ...target,
    extensionKey: 'tools',
    resource: 'read',
    input: { item: 'marker-input' },
  });
  await api.post('marker-path', {}, 'marker-key');
  await api.post('list', {}, 'marker-key');
  const last = await turns.send('/marker-id?marker-query', undefined);
  await expect
    .poll(() => pathsOf(last.headers.get('x-trace-id')!))
    .toEqual(['GET /v1/responses/:responseId']);
  const metrics = await Promise.all([apiMetrics, workerMetrics].map(scrape));
  expect(await worker.kill('SIGTERM')).toBe(0);
  const told = [...exports.map(({ body }) => body), ...metrics, api.output(), worker.output()].join();
  for (const hidden of ['marker', API_SECRET, CREDENTIAL, api.ownerKey, watched.TENON_MASTER_KEY])
    expect(told).not.toContain(hidden);
});

test('the sampler is obeyed, protobuf is the default, and a stop sends the last spans', async () => {
  const other = await spawnTenon('api', {
    ...watched,
    OTEL_EXPORTER_OTLP_PROTOCOL: undefined,
    OTEL_BSP_SCHEDULE_DELAY: '600000',
    OTEL_TRACES_SAMPLER: 'parentbased_traceidratio',
    OTEL_TRACES_SAMPLER_ARG: '0',
  });
  await fetch(`${other.url}/readyz`);
  await fetch(`${other.url}/healthz`, { headers: { traceparent: traceparentOf('b2'.repeat(16)) } });
  await other.kill('SIGTERM');
  const sent = exports.filter(({ type }) => type === 'application/x-protobuf');
  expect(sent.map(({ body }) => body.match(/GET \/(healthz|readyz)/g))).toEqual([['GET /healthz']]);
});

test('with both off, none of their code is loaded, and a reply still has its ids', async () => {
  const { headers } = await plain.post('run', { ...target, extensionKey: 'tools', resource: 'read' });
  expect(headers.get('x-trace-id')).toBe(headers.get('x-request-id')!.replaceAll('-', ''));
  const traceIdFor = async (traceparent: string) =>
    (await fetch(`${plain.url}/healthz`, { headers: { traceparent } })).headers.get('x-trace-id');
  expect(await traceIdFor(traceparentOf('c3'.repeat(16)))).toBe('c3'.repeat(16));
  expect(await traceIdFor(traceparentOf('0'.repeat(32)))).toMatch(/^(?!0+$)[0-9a-f]{32}$/);
  expect(loaded).toContain('pino');
  expect(loaded.filter((name) => /opentelemetry|prom-client/.test(name))).toEqual([]);
});

test('a protocol that is not built in, or a port that is taken, stops the start', async () => {
  await expect(
    joinTenon({ ...plain.environment, TENON_PORT: undefined, TENON_METRICS_PORT: String(apiMetrics) }, [
      'api',
    ]),
  ).rejects.toThrow('Set TENON_METRICS_PORT');
  await expect(spawnTenon('api', { ...watched, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })).rejects.toThrow(
    'OTEL_EXPORTER_OTLP_PROTOCOL: must be http/protobuf or http/json',
  );
});
