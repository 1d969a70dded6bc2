import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible';
import type { Settings } from '../../infra/config.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Caller } from './caller.ts';

/**
 * Rate and concurrency limits. They are counted in each process's memory, so they cost no round trip.
 * Each method throws `RATE_LIMITED`, with `retryAfter`.
 */
export interface Limiter {
  countRequest(caller: Caller): Promise<void>;
  /** Holds a place among the open requests, until the returned function is called. */
  hold(caller: Caller): () => void;
  /** Counts a tool run or test that a caller asks for directly. */
  countRun(caller: Caller, tenantId: string | null): Promise<void>;
  countTurn(caller: Caller, tenantId: string): Promise<void>;
}

type Party = 'user' | 'tenant' | 'key';
type Count = (owners: Owners) => Promise<void>;
/** Narrowest first. Whoever is refused there has spent nothing of what it shares with others. */
type Owners = [Party, string][];

/** A key that acts for the whole account gets this many tenants' worth, so that one tenant cannot use it up. */
const TENANTS_PER_KEY = 10;
/** Lowering the limit on runs lowers no other. Raising it past this raises them in step. */
const USUAL_RUNS_PER_SECOND = 500;

export const openRequestLimits: Record<Party, number> = {
  user: 64,
  tenant: 1024,
  key: 1024 * TENANTS_PER_KEY,
};

function ownersOf(caller: Caller, tenantId: string | null): Owners {
  const owners: Owners = [];
  if (caller.kind === 'user-token') owners.push(['user', caller.scope.userHash!]);
  if (tenantId !== null) owners.push(['tenant', `${caller.accountId} ${tenantId}`]);
  // The limit of a tenant also bounds each of its keys.
  if (caller.tenantId === null) owners.push(['key', caller.id]);
  return owners;
}

interface Rate {
  count: number;
  seconds: number;
  setting: keyof Settings;
}

const perSecond = (count: number): Rate =>
  count >= 1
    ? { count: Math.floor(count), seconds: 1, setting: 'TENON_RATE_LIMIT' }
    : { count: 1, seconds: Math.round(1 / count), setting: 'TENON_RATE_LIMIT' };

function counter(what: string, tenantRate: number, user: Rate = perSecond(tenantRate)): Count {
  const tenant = perSecond(tenantRate);
  const rates = { user, tenant, key: { ...tenant, count: tenant.count * TENANTS_PER_KEY } };
  const windowOf = ({ count, seconds }: Rate): RateLimiterMemory =>
    new RateLimiterMemory({ points: count, duration: seconds });
  const windows = { user: windowOf(rates.user), tenant: windowOf(rates.tenant), key: windowOf(rates.key) };
  return async (owners) => {
    for (const [party, owner] of owners) {
      await windows[party].consume(owner).catch(({ msBeforeNext }: RateLimiterRes) => {
        const { count, seconds, setting } = rates[party];
        const message = `This ${party} is over its limit of ${count} ${what} in ${seconds} s (${setting}).`;
        throw new TenonError('RATE_LIMITED', message, {
          retryAfter: Math.max(1, Math.ceil(msBeforeNext / 1000)),
        });
      });
    }
  };
}

function placeHolder(): (owners: Owners) => () => void {
  const held = new Map<string, number>();
  const add = (owners: Owners, step: number): void => {
    for (const [, owner] of owners) {
      const count = (held.get(owner) ?? 0) + step;
      if (count > 0) held.set(owner, count);
      else held.delete(owner);
    }
  };
  return (owners) => {
    const [party] = owners.find(([kind, owner]) => (held.get(owner) ?? 0) >= openRequestLimits[kind]) ?? [];
    if (party) {
      const message = `This ${party} is at its limit of ${openRequestLimits[party]} open requests.`;
      throw new TenonError('RATE_LIMITED', message, { retryAfter: 1 });
    }
    add(owners, 1);
    return () => add(owners, -1);
  };
}

export function createLimiter(
  settings: Pick<Settings, 'TENON_RATE_LIMIT' | 'TENON_USER_RATE_LIMIT'>,
): Limiter {
  const base = Math.max(settings.TENON_RATE_LIMIT, USUAL_RUNS_PER_SECOND);
  const userTurns = settings.TENON_USER_RATE_LIMIT;
  const perMinute = (count: number): Rate => ({ count, seconds: 60, setting: 'TENON_USER_RATE_LIMIT' });
  const requests = counter('requests', base * 4, perMinute(Math.max(userTurns * 20, 1200)));
  const runs = counter('tool runs', settings.TENON_RATE_LIMIT);
  const turns = counter('turns', base / 2, perMinute(userTurns));
  const hold = placeHolder();
  return {
    countRequest: (caller) => requests(ownersOf(caller, caller.tenantId)),
    hold: (caller) => hold(ownersOf(caller, caller.tenantId)),
    countRun: (caller, tenantId) => runs(ownersOf(caller, tenantId)),
    countTurn: (caller, tenantId) => turns(ownersOf(caller, tenantId)),
  };
}
