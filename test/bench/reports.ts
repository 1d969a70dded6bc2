// Times the dashboard's operations on an account with 10,000 tenants, a million calls and 100,000 conversations.
import { sql } from 'kysely';
import { userHashOf } from '../../activities/agents/identity.ts';
import { totalCalls } from '../../activities/reports/call-totals.ts';
import setup from '../support/global-setup.ts';
import { fillLedger } from '../support/ledger.ts';
import { startTenon } from '../support/stack.ts';

const ROUNDS = 5;
const stopServers = await setup();
const tenon = await startTenon({}, ['api']);
const { accountId, services } = tenon;
const { db } = services;

await fillLedger(db, accountId, { tenants: 10_000, calls: 1_000_000, days: 29 });
await sql`
  insert into conversations (id, account_id, tenant_id, user_hash, email, agent_id, updated_at)
  select 'conv_' || md5(n::text), ${accountId}, 'tenant-' || lpad((n % 10000)::text, 5, '0'),
    case n when 7 then ${userHashOf(services, accountId, 'tenant-00007', 'user-7')} else md5(n::text) end,
    n || '@example.test', 'agent', now() - make_interval(secs => n)
  from generate_series(1, 100000) n`.execute(db);
await sql`analyze`.execute(db);
while (await totalCalls(db));
await sql`vacuum analyze`.execute(db);

const cases = [
  ['reports/overview', { days: 30 }],
  ['reports/overview', { days: 30, tenantId: 'tenant-00007' }],
  ['reports/progress', {}],
  ['reports/tenants', { limit: 25 }],
  ['reports/tenants', { limit: 25, search: '9999' }],
  ['reports/calls', { limit: 25 }],
  ['reports/calls', { limit: 25, tenantId: 'tenant-00007' }],
  ['reports/calls', { limit: 25, status: 'failed' }],
  ['reports/calls', { limit: 25, status: 'unknown' }],
  ['reports/calls', { limit: 25, search: 'TIMEOUT' }],
  ['reports/calls', { limit: 25, search: 'no-such-tool' }],
  ['support/conversations', { limit: 25 }],
  ['support/conversations', { limit: 25, having: 'down' }],
  ['support/search', { search: 'user-7' }],
] as const;

for (const [name, input] of cases) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await tenon.owner.request(name, input);
    times.push(performance.now() - start);
  }
  const median = times.sort((first, second) => first - second)[Math.floor(ROUNDS / 2)];
  console.log(`${median.toFixed(0).padStart(6)} ms  ${name} ${JSON.stringify(input)}`);
}
await tenon.stop();
await stopServers();
process.exit();
