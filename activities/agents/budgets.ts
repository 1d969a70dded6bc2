import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { userHashOf } from './identity.ts';
import type { AgentServices, TurnIdentity } from './types.ts';

export interface SpentBudget {
  scope: string;
  period: string;
  seconds: number;
}

/**
 * An expression for the spent budget that renews last, or null. `$1` is the account, `$2` the tenant and `$3` the
 * user's hash. Of the budgets of one scope and period, only the most specific holds.
 */
export const SPENT_BUDGET = `(
  select json_build_object('scope', b.scope, 'period', b.period, 'seconds', ceil(extract(epoch from
    b.since + ('1 ' || b.period)::interval - (now() at time zone 'UTC'))))
  from (
    select distinct on (scope, period) scope, period, tokens, date_trunc(period, now() at time zone 'UTC') as since,
      case scope when 'account' then $1 when 'tenant' then $2 else $3 end as owner
    from token_budgets
    where account_id = $1 and (tenant_id is null or tenant_id = $2 and (user_hash is null or user_hash = $3))
    order by scope, period, user_hash is null, tenant_id is null
  ) b
  where b.owner is not null and b.tokens <= (
    select coalesce(sum(u.input_tokens + u.output_tokens), 0) from token_usage u
    where u.account_id = $1 and u.scope = b.scope and u.owner = b.owner and u.day >= b.since::date)
  order by b.period = 'day' limit 1)`;

export function refuseIfSpent(spent: SpentBudget | null): void {
  if (!spent) return;
  const message = `This ${spent.scope}'s token budget for the ${spent.period} is spent.`;
  throw new TenonError('BUDGET_EXCEEDED', message, { retryAfter: spent.seconds });
}

/** `admit` checks this too. A turn asks again before each later step. */
export async function checkBudget({ prepared }: Platform, turn: TurnIdentity): Promise<void> {
  const [row] = await prepared<{ spent: SpentBudget | null }>(`select ${SPENT_BUDGET} as spent`, [
    turn.accountId,
    turn.tenantId,
    turn.userHash,
  ]);
  refuseIfSpent(row!.spent);
}

export async function setBudget(
  services: AgentServices,
  caller: Caller,
  { scope, tenantId, userId, period, tokens }: Input<'budgets/set'>,
): Promise<Output<'budgets/set'>> {
  if ((scope === 'account' && tenantId) || (userId && (scope !== 'user' || !tenantId))) {
    throw new TenonError(
      'INVALID_REQUEST',
      'An account\'s budget takes no tenantId, and a userId needs the scope "user" and a tenantId.',
    );
  }
  const { accountId } = caller;
  const userHash = userId ? userHashOf(services, accountId, tenantId!, userId) : null;
  return services.db.transaction().execute(async (transaction) => {
    await ensureTenant(transaction, accountId, tenantId ?? null);
    const budget = { accountId, scope, period, tenantId: tenantId ?? null, userHash };
    if (tokens === null) {
      await transaction
        .deleteFrom('tokenBudgets')
        .where((where) => where.and(budget))
        .execute();
    } else {
      await transaction
        .insertInto('tokenBudgets')
        .values({ ...budget, tokens })
        .onConflict((conflict) =>
          conflict.columns(['accountId', 'tenantId', 'userHash', 'scope', 'period']).doUpdateSet({ tokens }),
        )
        .execute();
    }
    const subjectId = userHash ?? tenantId ?? accountId;
    await audit(transaction, caller, {
      action: 'budget.set',
      subjectId,
      tenantId,
      userHash,
      details: { scope, period, tokens },
    });
    return { ok: true };
  });
}

export async function listBudgets({ db }: Platform, caller: Caller): Promise<Output<'budgets/list'>> {
  const rows = await db
    .selectFrom('tokenBudgets')
    .select(['scope', 'tenantId', 'userHash', 'period', 'tokens'])
    .where('accountId', '=', caller.accountId)
    .orderBy('scope')
    .orderBy('tenantId', (order) => order.nullsFirst())
    .orderBy('userHash', (order) => order.nullsFirst())
    .orderBy('period')
    .execute();
  return rows.map((row) => ({
    ...row,
    tenantId: row.tenantId ?? undefined,
    userHash: row.userHash ?? undefined,
  }));
}
