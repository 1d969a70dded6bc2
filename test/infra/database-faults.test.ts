import { sql } from 'kysely';
import { afterAll, expect, test, vi } from 'vitest';
import { notify } from '../../infra/database/notifications.ts';
import { isDatabaseOutage } from '../../infra/database/outage.ts';
import { startRelay } from '../support/relay.ts';
import { createInstallation, joinTenon } from '../support/stack.ts';
import { turnsAt } from '../support/turns.ts';

const { environment, drop } = await createInstallation();
const url = new URL(environment.DATABASE_URL!);
const relay = await startRelay(url.host);
url.host = relay.host;
vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
const tenon = await joinTenon({ ...environment, DATABASE_URL: url.href }, ['api']);
const { db, prepared, notifications } = tenon.services;
afterAll(async () => {
  vi.useRealTimers();
  await tenon[Symbol.asyncDispose]();
  relay[Symbol.dispose]();
  await drop();
});

const backend = async () => (await prepared<{ pid: number }>('select pg_backend_pid() as pid', []))[0]!.pid;
const WAITING = `from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;

/** Resolves at the topic's next wake. */
function nextWake(topic: string) {
  const { promise, resolve } = Promise.withResolvers<void>();
  return promise.finally(notifications.subscribe(topic, resolve));
}

test("a statement's own error is no outage, and keeps its connection", async () => {
  const before = await backend();
  const refused = Object.assign(new Error('A mail server is down.'), { code: 'ECONNREFUSED' });
  const errors = [await prepared('select 1 / 0', []).catch((error: unknown) => error), refused];
  expect([errors.map(isDatabaseOutage), await backend()]).toEqual([[false, false], before]);
});

test('Postgres ends a transaction that its process has left', async () => {
  expect(await prepared('show idle_in_transaction_session_timeout', [])).toEqual([
    { idle_in_transaction_session_timeout: '30s' },
  ]);
});

test('a connection that answers is kept, and after silence all are replaced and listeners woken', async () => {
  const before = await backend();
  for (let second = 0; second < 31; second++) {
    vi.advanceTimersByTime(1000);
    await Promise.all([nextWake('beat'), notify(db, 'beat')]);
  }
  expect(await backend()).toBe(before);

  const { firstLoss } = relay.silence();
  const [stuck, woken] = [tenon.post('tenants/list', {}), nextWake('missed')];
  await firstLoss;
  vi.advanceTimersByTime(12_000);
  expect((await stuck).body.error.code).toBe('UNAVAILABLE');
  await woken;
  expect(await backend()).not.toBe(before);
});

test('a request that an outage breaks off may have taken effect, and is not invited again', async () => {
  await db.transaction().execute(async (transaction) => {
    await sql`lock table tenants in exclusive mode`.execute(transaction);
    const saving = tenon.post('tenants/save', { tenantId: 'acme', name: 'Acme' });
    await expect.poll(() => prepared(`select ${WAITING}`, [])).toHaveLength(1);
    await prepared(`select pg_terminate_backend(pid) ${WAITING}`, []);
    const { status, headers, body } = await saving;
    expect([status, body.error.code, headers.get('retry-after')]).toEqual([503, 'REQUEST_INTERRUPTED', null]);
  });
});

test('while the database is down, requests are refused as safe to repeat', async () => {
  const signIn = () =>
    fetch(`${tenon.url}/auth/sign-in/email`, {
      method: 'POST',
      headers: { origin: tenon.url, 'content-type': 'application/json' },
      body: JSON.stringify({ email: 'ada@example.test', password: 'a long enough password' }),
    });
  {
    await using _ = relay.outage();
    const { status, headers, body } = await tenon.post('tenants/list', {});
    expect([status, body.error.code, headers.get('retry-after')]).toEqual([503, 'UNAVAILABLE', '1']);
    expect(await turnsAt(tenon, 'agent').refusal({ input: 'Hi' })).toMatchObject({
      status: 503,
      shouldRetry: 'true',
    });
    expect((await signIn()).status).toBe(503);
  }
  expect([(await tenon.post('tenants/list', {})).status, (await signIn()).status]).toEqual([200, 401]);
});
