import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { pino } from 'pino';
import { totalCalls } from '../../../activities/reports/call-totals.ts';
import { connectDatabase } from '../../../infra/database/database.ts';
import type { OperationName, Output, Request } from '../../../sdk/contracts/operations.ts';
import { fillLedger } from '../../support/ledger.ts';
import { tenon, type Bench } from '../bench.ts';
import { measure, work } from '../measure.ts';
import type { Row } from '../table.ts';
import { outputOf, quotes } from '../tools.ts';
import { quote } from './runs.ts';

const SIZE = { tenants: 10_000, calls: 1_000_000, days: 29 };
const CONVERSATIONS = 100_000;
const PAGE = { limit: 25 };
const tenantId = 'tenant-00007';

/** Writes a month's history straight into the database, behind a few real runs of one user. */
async function history(bench: Bench) {
  const { environment, output } = await bench.get(tenon);
  const { run, target } = await bench.get(quotes);
  for (let turn = 0; turn < PAGE.limit; turn++)
    outputOf(await run(quote.tool, quote.input(turn), { userId: 'user-7' }));

  const password = readFileSync(join(environment.TENON_DATA_DIR!, 'postgres.password'), 'utf8');
  const url = `postgres://tenon:${password}@${/Postgres +(\S+)/.exec(output())![1]}/postgres`;
  const { db, close } = connectDatabase(url, 2, pino());
  bench.resources.defer(close);
  const { id: accountId } = await db.selectFrom('accounts').select('id').executeTakeFirstOrThrow();
  await db.transaction().execute(async (transaction) => {
    // The totals are made again from the start, since this history is older than what they have seen.
    await transaction.updateTable('callTotalsPosition').set({ callId: '' }).execute();
    await sql`delete from call_totals`.execute(transaction);
    await fillLedger(transaction, accountId, { ...SIZE, subjectId: target.implementationId });
  });
  await sql`
    insert into conversations (id, account_id, tenant_id, user_hash, email, agent_id, updated_at)
    select 'conv_' || md5(n::text), ${accountId}, 'tenant-' || lpad((n % ${SIZE.tenants})::text, 5, '0'),
      md5(n::text), n || '@example.test', 'agent', now() - make_interval(secs => n)
    from generate_series(1, ${CONVERSATIONS}::int) n`.execute(db);
  await sql`analyze`.execute(db);
  // The worker adds batches too, and while it does this process gets none.
  const behind = sql`select from calls, call_totals_position
    where id > call_id and started_at < now() - interval '30 minutes' limit 1`;
  while ((await totalCalls(db)) || (await behind.execute(db)).rows.length > 0);
  await sql`vacuum analyze`.execute(db);
  return target;
}

function listing<Name extends OperationName>(
  title: string,
  name: Name,
  input: Partial<Request<Name>>,
  isRight: (reply: Output<Name>) => boolean,
): Row {
  return {
    name: `a million calls: ${title}`,
    async run(bench) {
      const [{ implementationId }, { owner }] = [await bench.get(history), await bench.get(tenon)];
      const whole = (name === 'executions' ? { ...input, implementationId } : input) as Request<Name>;
      const timed = work({
        send: () => owner.request(name, whole),
        check: (reply) => assert(isRight(reply), JSON.stringify(reply).slice(0, 500)),
      });
      return measure({ tenon: timed }, { seconds: 1, warmUpSeconds: 0.2 });
    },
  };
}

const holds = (count: number) => (page: { items: unknown[] }) => page.items.length === count;
const isFull = holds(PAGE.limit);

export const reportRows: Row[] = [
  listing('executions', 'executions', PAGE, (executions) => executions.length === PAGE.limit),
  listing('failed calls', 'reports/calls', { ...PAGE, status: 'failed' }, isFull),
  listing("one tenant's calls", 'reports/calls', { ...PAGE, tenantId }, isFull),
  listing('search for an absent tool', 'reports/calls', { ...PAGE, search: 'absent' }, holds(0)),
  listing('search for an absent error', 'reports/calls', { ...PAGE, search: 'CPU_LIMIT' }, holds(0)),
  listing('search of tenants', 'reports/tenants', { ...PAGE, search: 'tenant-09999' }, holds(1)),
  listing('conversations', 'support/conversations', PAGE, isFull),
  listing('search for a user', 'support/search', { search: 'user-7' }, ({ calls }) => calls.length > 0),
  listing(
    "one tenant's overview",
    'reports/overview',
    { days: 30, tenantId },
    ({ total }) => total.calls === 100,
  ),
  listing('overview', 'reports/overview', { days: 30 }, ({ total }) => total.calls > SIZE.calls),
];
