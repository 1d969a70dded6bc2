import { Headers as OtherHeaders } from 'undici';
import { afterAll, afterEach, expect, test } from 'vitest';
import { mintToken } from '../../../activities/accounts/tokens.ts';
import { emit } from '../../../activities/webhooks/emit.ts';
import { delayAfter, sendWebhook, webhookSweep } from '../../../activities/webhooks/send.ts';
import { sweep } from '../../../infra/temporal/sweeper.ts';
import { verifyWebhook } from '../../../sdk/index.ts';
import { publishAgent } from '../../support/agents.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { historyText } from '../../support/histories.ts';
import { startModelServer } from '../../support/model-server.ts';
import { startTenon } from '../../support/stack.ts';
import { API_HOST, publishTool } from '../../support/tools.ts';
import { turnsAt } from '../../support/turns.ts';
import { startUpstream } from '../../support/upstream.ts';

const URL = 'https://hooks.example.test/tenon';
const receiver = await startUpstream(['hooks.example.test']);
const api = await startUpstream([API_HOST]);
const model = await startModelServer(() => ({ text: 'A private answer' }));
const tenon = await startTenon({
  ...model.settings(),
  TENON_ACCOUNT_ROUTES: receiver.routes,
  TENON_TENANT_ROUTES: api.routes,
});
const { owner, services, accountId } = tenon;
const { webhooks } = owner;

afterEach(async () => {
  for (const { id } of await webhooks.list({})) await webhooks.delete({ id });
  receiver.requests.length = 0;
  receiver.answer = () => ({});
});
afterAll(() => Promise.all([tenon.stop(), receiver.close(), api.close(), model.close()]));

const latest = async () => (await webhooks.deliveries({})).items[0];
const statuses = async () => (await webhooks.deliveries({})).items.map(({ status }) => status);

test('each change reaches the endpoints that asked for it, signed, and with ids only', async () => {
  const all = await webhooks.create({ url: URL });
  const turnsOnly = await webhooks.create({ url: `${URL}/turns`, events: ['response.finished'] });
  const { tools, target, implementationId, expectedRevision } = await publishTool(owner);
  await tools.authoring.rollback({ ...target, expectedRevision, version: 1 });
  const agentId = await publishAgent(owner);
  const response = await turnsAt(tenon, agentId).create({ input: 'A private question' });
  await expect.poll(statuses).toEqual(Array(5).fill('delivered'));

  const received = ({ url, secret }) =>
    receiver.requests
      .filter((request) => request.url.href === url)
      .map(({ body, headers }) => verifyWebhook(secret, body, headers))
      .toSorted((first, second) => first.timestamp.localeCompare(second.timestamp))
      .map(({ type, data }) => [type, data]);
  const tool = { tenantId: 'acme', implementationId, extensionKey: 'tools' };
  const turn = { tenantId: 'acme', userHash: expect.any(String), agentId, responseId: response.id };
  const finished = [
    'response.finished',
    { ...turn, conversationId: response.conversation_id, status: 'completed', errorCode: null },
  ];
  expect(received(all)).toEqual([
    ['setup.saved', { ...tool, revision: 2, ready: true }],
    ['version.published', { ...tool, version: 1, rollback: false }],
    ['version.published', { ...tool, version: 1, rollback: true }],
    finished,
  ]);
  expect(received(turnsOnly)).toEqual([finished]);
  expect(() => received({ ...all, secret: turnsOnly.secret })).toThrow('cannot be trusted');
  const { body, headers } = receiver.requests.find(({ url }) => url.href === turnsOnly.url)!;
  const asLists = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]]));
  for (const given of [asLists, new OtherHeaders(headers)])
    expect(verifyWebhook(turnsOnly.secret, body, given).type).toBe('response.finished');
  expect(await tablesHolding(services.db, all.secret.slice(6))).toEqual([]);
});

test('a change that is rolled back, or is in another account, sends nothing', async () => {
  await webhooks.create({ url: URL });
  const data = {
    tenantId: null,
    implementationId: 'impl',
    extensionKey: 'tools',
    version: 1,
    rollback: false,
  };
  const transaction = await services.db.startTransaction().execute();
  await emit(transaction, accountId, 'version.published', data);
  await transaction.rollback().execute();
  await emit(services.db, 'acc_other', 'version.published', data);
  expect(await statuses()).toEqual([]);
});

test('a failed delivery is tried again under the same id, and can be sent once more by hand', async () => {
  const { id, secret } = await webhooks.create({ url: URL });
  receiver.answer = (_request, response) =>
    receiver.requests.length === 1
      ? response.writeHead(302, { location: `${URL}/moved` }).end()
      : 'x'.repeat(100_000);
  const delivery = await webhooks.test({ id });
  await expect.poll(latest).toMatchObject({
    status: 'delivered',
    attempts: [{ httpStatus: 302 }, { httpStatus: 200 }],
    nextAttemptAt: null,
  });
  await webhooks.redeliver({ id: delivery.id });
  await expect.poll(statuses).toEqual(['delivered', 'delivered']);
  const sent = receiver.requests.map(({ url, headers, body }) => [
    url.href,
    headers['webhook-id'],
    JSON.parse(body),
  ]);
  expect(sent).toEqual(Array.from({ length: 3 }, () => [URL, delivery.eventId, delivery.event]));
  const history = await historyText(services, [delivery.id]);
  expect([history.includes(secret), history.includes('hooks.example')]).toEqual([false, false]);
});

test('attempts run out after ten, a repeated activity sends nothing, and a lost workflow fails its delivery', async () => {
  const { id } = await webhooks.create({ url: URL });
  receiver.answer = (_request, response) => response.writeHead(503, { 'retry-after': '600' }).end();
  const [first, second] = [await webhooks.test({ id }), await webhooks.test({ id })];
  await expect
    .poll(async () => (await webhooks.deliveries({})).items.flatMap(({ attempts }) => attempts))
    .toHaveLength(2);
  for (const { id } of [first, second]) await services.temporal.workflow.getHandle(id).terminate();
  for (let attempt = 0; attempt < 9; attempt++)
    expect(await sendWebhook(services, first.id, attempt)).toBeGreaterThan(500_000);
  expect(await sendWebhook(services, first.id, 9)).toBeNull();
  expect([receiver.requests.length, await statuses()]).toEqual([11, ['pending', 'failed']]);

  await services.db
    .updateTable('webhookDeliveries')
    .set({ dueAt: new Date(0) })
    .where('id', '=', second.id)
    .execute();
  await sweep(services, [webhookSweep]);
  await expect.poll(statuses).toEqual(['failed', 'failed']);
});

test('Retry-After lengthens a wait, up to a day, and never shortens it', () => {
  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
  const minutes = ['1', 'soon', '1200', inAnHour, '9999999'].map((value) =>
    Math.round(delayAfter(0, value)! / 60),
  );
  expect(minutes).toEqual([0, 0, 20, 60, 1440]);
  expect(delayAfter(1, '1')).toBeGreaterThanOrEqual(300);
});

test('410 turns an endpoint off until it is enabled again', async () => {
  const { id } = await webhooks.create({ url: URL });
  receiver.answer = (_request, response) => response.writeHead(410).end();
  await webhooks.test({ id });
  await expect.poll(statuses).toEqual(['failed']);
  await expect(webhooks.test({ id })).rejects.toMatchObject({ code: 'CONFLICT' });
  expect(await webhooks.update({ id, enabled: true })).toMatchObject({ url: URL, enabled: true });
});

test('after a rotation both secrets verify, until the overlap ends', async () => {
  const { id, secret: first } = await webhooks.create({ url: URL });
  async function verifying(secrets) {
    await webhooks.test({ id });
    await expect.poll(latest).toMatchObject({ status: 'delivered' });
    const { body, headers } = receiver.requests.at(-1)!;
    const results = await Promise.allSettled(
      secrets.map(async (secret) => verifyWebhook(secret, body, new Headers(headers))),
    );
    return results.map(({ status }) => status === 'fulfilled');
  }
  const { secret: second } = await webhooks.rotateSecret({ id });
  expect(await verifying([first, second])).toEqual([true, true]);
  const { secret: third } = await webhooks.rotateSecret({ id, overlapSeconds: 0 });
  expect(await verifying([first, second, third])).toEqual([false, false, true]);
});

test('an endpoint needs an allowed URL of its own, and is invisible to other accounts', async () => {
  const { id } = await webhooks.create({ url: URL });
  const delivery = await webhooks.test({ id });
  for (const url of ['hooks', `https://127.0.0.1:${receiver.port}/`, `https://${API_HOST}:${api.port}/`]) {
    await expect(webhooks.create({ url })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await expect(webhooks.update({ id, url })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  }
  await expect(webhooks.create({ url: URL })).rejects.toMatchObject({ code: 'CONFLICT' });

  await services.db.insertInto('accounts').values({ id: 'acc_other', name: 'Other' }).execute();
  const { token } = await mintToken(services.db, {
    kind: 'account-key',
    accountId: 'acc_other',
    tenantId: null,
  });
  const other = tenon.client(token).webhooks;
  expect([await other.list({}), (await other.deliveries({ endpointId: id })).items]).toEqual([[], []]);
  for (const method of ['update', 'delete', 'rotateSecret', 'test', 'redeliver']) {
    await expect(other[method]({ id: method === 'redeliver' ? delivery.id : id })).rejects.toMatchObject({
      code: 'NOT_FOUND',
    });
  }
});
