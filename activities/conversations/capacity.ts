import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { TurnIdentity } from '../agents/types.ts';

export const runningTurnLimits = { user: 8, tenant: 256 } as const;

const COUNT_RUNNING = `
  select count(*) as installation, count(*) filter (where account_id = $1 and tenant_id = $2) as tenant,
    count(*) filter (where user_hash = $3) as "user"
  from responses where completed_at is null`;

/**
 * A turn outlives its request, so open requests do not bound turns. Nothing is locked: turns that start in the same
 * instant can pass a limit by as many as the rate limit lets through.
 */
export async function requireCapacity({ prepared, settings }: Platform, turn: TurnIdentity): Promise<void> {
  const [running] = await prepared<Record<'installation' | 'tenant' | 'user', number>>(COUNT_RUNNING, [
    turn.accountId,
    turn.tenantId,
    turn.isUserToken ? turn.userHash : null,
  ]);
  for (const party of ['user', 'tenant'] as const) {
    if (running![party] < runningTurnLimits[party]) continue;
    const message = `This ${party} is at its limit of ${runningTurnLimits[party]} running turns.`;
    throw new TenonError('RATE_LIMITED', message, { retryAfter: 1 });
  }
  if (running!.installation >= settings.TENON_RUNNING_TURNS) {
    const message = `Tenon is at its limit of ${settings.TENON_RUNNING_TURNS} running turns (TENON_RUNNING_TURNS).`;
    throw new TenonError('UNAVAILABLE', message, { retryAfter: 2 });
  }
}
