import { sql } from 'kysely';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Caller } from '../accounts/caller.ts';
import type { Usage } from '../models/types.ts';
import { userHashOf } from './identity.ts';
import type { AgentServices, TurnIdentity } from './types.ts';

type Counts = Output<'usage'>['total'];

// The rows are always taken in this order, so that two turns cannot deadlock. All of an account's turns
// lock its row, so this does not wait for the disk: the next commit, usually the step's own, flushes it.
const RECORD_USAGE = `
  insert into token_usage as u (account_id, scope, owner, day, agent_id, tenant_id, user_hash,
    model_calls, input_tokens, cached_input_tokens, output_tokens, reasoning_tokens)
  select $1, scope, owner, (now() at time zone 'UTC')::date, $4, tenant_id, user_hash, 1, $5, $6, $7, $8
  from (values ('user', $3::text, $2::text, $3), ('tenant', $2, $2, null), ('account', $1::text, null, null))
    as owners (scope, owner, tenant_id, user_hash)
  where owner is not null
  on conflict (account_id, scope, owner, day, agent_id) do update set
    model_calls = u.model_calls + 1,
    input_tokens = u.input_tokens + excluded.input_tokens,
    cached_input_tokens = u.cached_input_tokens + excluded.cached_input_tokens,
    output_tokens = u.output_tokens + excluded.output_tokens,
    reasoning_tokens = u.reasoning_tokens + excluded.reasoning_tokens
  returning set_config('synchronous_commit', 'off', true)`;

/** Meters one model call. */
export async function recordUsage({ prepared }: Platform, turn: TurnIdentity, usage: Usage): Promise<void> {
  const owners = [turn.accountId, turn.tenantId, turn.userHash, turn.agentId];
  const tokens = [usage.inputTokens, usage.cachedInputTokens, usage.outputTokens, usage.reasoningTokens];
  await prepared(RECORD_USAGE, [...owners, ...tokens]);
}

const groupColumns = { day: 'day', agent: 'agentId', tenant: 'tenantId', user: 'userHash' } as const;

const sums = Object.entries({
  modelCalls: 'model_calls',
  inputTokens: 'input_tokens',
  cachedInputTokens: 'cached_input_tokens',
  outputTokens: 'output_tokens',
  reasoningTokens: 'reasoning_tokens',
  totalTokens: 'input_tokens + output_tokens',
}).map(([name, columns]) => sql<number>`coalesce(sum(${sql.raw(columns)}), 0)::bigint`.as(name));

export async function readUsage(
  services: AgentServices,
  { accountId }: Caller,
  { tenantId, userId, agentId, groupBy, limit, ...days }: Input<'usage'>,
): Promise<Output<'usage'>> {
  if (userId && !tenantId) throw new TenonError('INVALID_REQUEST', 'A userId needs its tenantId.');
  const today = new Date().toISOString().slice(0, 10);
  const { to = today, from = `${to.slice(0, 8)}01` } = days;
  const userHash = userId && userHashOf(services, accountId, tenantId!, userId);
  const rows = services.db
    .selectFrom('tokenUsage')
    .select(sums)
    .where((where) => where.and({ accountId, tenantId, userHash, agentId }))
    .where((where) => where.between('day', from, to));

  const scope = userId ? 'user' : tenantId ? 'tenant' : 'account';
  const groupScope = groupBy === 'user' || (groupBy === 'tenant' && scope === 'account') ? groupBy : scope;
  const [total, groups] = await Promise.all([
    rows.where('scope', '=', scope).$castTo<Counts>().executeTakeFirstOrThrow(),
    rows
      .where('scope', '=', groupScope)
      .select(sql<string>`${sql.ref(groupColumns[groupBy])}::text`.as('key'))
      .groupBy('key')
      .$if(groupBy !== 'day', (query) => query.orderBy('totalTokens', 'desc'))
      .orderBy('key')
      .limit(limit)
      .$castTo<Counts & { key: string }>()
      .execute(),
  ]);
  return { total, groups };
}
