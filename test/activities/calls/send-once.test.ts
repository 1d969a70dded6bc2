import { afterAll, expect, test } from 'vitest';
import type { Call, Ending } from '../../../activities/calls/call.ts';
import { abandonExpired } from '../../../activities/calls/queries.ts';
import { sendOnce, type Attempt } from '../../../activities/calls/send-once.ts';
import { newId } from '../../../infra/ids.ts';
import { startTenon } from '../../support/stack.ts';

const tenon = await startTenon({}, ['api']);
const { services, accountId } = tenon;
afterAll(() => tenon.stop());

const write = { method: 'POST', url: 'https://api.example.test/orders' };
const newCall = (): Call => ({
  accountId,
  tenantId: null,
  mode: 'run',
  subjectId: newId('impl'),
  input: '{}',
  idempotencyKey: newId('key'),
});
const done = (output: string): Ending => ({
  state: 'done',
  errorCode: null,
  result: '{}',
  output,
  durationMs: 1,
});

/** A holder that has lost the database: its lease runs out, though it may come back. */
async function stall(
  call: Call,
  before: (attempt: Attempt) => unknown,
  after: (attempt: Attempt) => unknown = () => {},
) {
  const [stalled, resumed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  let isCutOff = false;
  const prepared: typeof services.prepared = (text, values) =>
    isCutOff ? Promise.reject(new Error('cut off')) : services.prepared(text, values);
  const ended = sendOnce({ ...services, prepared }, call, async (attempt) => {
    await before(attempt);
    isCutOff = true;
    stalled.resolve();
    await resumed.promise;
    isCutOff = false;
    await after(attempt);
    return done('"first"');
  });
  await stalled.promise;
  await services.db
    .updateTable('calls')
    .set({ leaseExpiresAt: new Date(0) })
    .where('subjectId', '=', call.subjectId)
    .execute();
  return () => (resumed.resolve(), ended);
}

test('an expired claim that sent nothing runs again, and its first holder can no longer write', async () => {
  const call = newCall();
  const sent: string[] = [];
  const resume = await stall(
    call,
    () => {},
    ({ beforeWrite }) => beforeWrite(write).then(() => sent.push('first')),
  );
  const second = await sendOnce(services, call, ({ beforeWrite }) =>
    beforeWrite(write).then(() => (sent.push('second'), done('"second"'))),
  );
  expect([second.output, (await resume()).output, sent]).toEqual(['"second"', '"second"', ['second']]);
});

test('an expired call that sent a write is unknown, until its holder comes back with the result', async () => {
  const call = newCall();
  const resume = await stall(call, ({ beforeWrite }) => beforeWrite(write));
  const repeat = () => sendOnce(services, call, () => Promise.reject(new Error('ran twice')));
  expect(await repeat()).toMatchObject({ state: 'unknown', result: null });
  await resume();
  expect(await repeat()).toMatchObject({ state: 'done', output: '"first"' });
});

test('a write with no key is on record before it leaves, and becomes unknown if its process dies', async () => {
  const call = { ...newCall(), idempotencyKey: undefined };
  const resume = await stall(call, ({ beforeWrite }) => beforeWrite(write));
  await abandonExpired(services.prepared);
  const rows = await services.db
    .selectFrom('calls')
    .selectAll()
    .where('subjectId', '=', call.subjectId)
    .execute();
  expect(rows).toMatchObject([{ state: 'unknown', request: 'POST https://api.example.test/orders' }]);
  await resume();
});

test('a refusal frees the key, but not after a write', async () => {
  const [refused, wrote] = [newCall(), newCall()];
  await expect(sendOnce(services, refused, () => Promise.reject(new Error('busy')))).rejects.toThrow('busy');
  await expect(
    sendOnce(services, wrote, ({ beforeWrite }) =>
      beforeWrite(write).then(() => Promise.reject(new Error('bug'))),
    ),
  ).rejects.toThrow('bug');
  expect(await sendOnce(services, refused, async () => done('1'))).toMatchObject({ output: '1' });
  expect(await sendOnce(services, wrote, async () => done('1'))).toMatchObject({ state: 'unknown' });
});

test('a key counts only for its own tenant and user', async () => {
  const call = newCall();
  const others = [call, { ...call, tenantId: 'acme' }, { ...call, userHash: 'someone' }];
  const ended = await Promise.all(
    others.map((each, index) => sendOnce(services, each, async () => done(String(index)))),
  );
  expect(ended.map(({ output }) => output)).toEqual(['0', '1', '2']);
});

test('a run whose tenant is deleted before its first write sends nothing, and leaves nothing', async () => {
  const call = { ...newCall(), tenantId: 'leaving', idempotencyKey: undefined };
  await tenon.owner.tenants.save({ tenantId: call.tenantId });
  const ended = sendOnce(services, call, async ({ beforeWrite }) => {
    await tenon.owner.tenants.delete({ tenantId: call.tenantId });
    return beforeWrite(write).then(() => done('1'));
  });
  await expect(ended).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect(
    await services.db.selectFrom('calls').select('id').where('tenantId', '=', call.tenantId).execute(),
  ).toEqual([]);
});
