import { availableParallelism } from 'node:os';
import { LRUCache } from 'lru-cache';
import { TenonError } from '../../sdk/contracts/error.ts';
import { Slots } from './slots.ts';

/** Runs at once in one process. Once it is `busy`, a tenant gets only its `guaranteed` number. */
export const concurrency = { guaranteed: 64, tenant: 256, busy: 512, overloaded: 2048 } as const;

/** More than can run at once, because steps that travel together cost both processes far less. */
const STEPS_ALONE = 8 * availableParallelism();
const STEPS_IN_COMPANY = Math.max(1, Math.floor(availableParallelism() / 2));
const COMPANY_MS = 1000;
const BACKLOG_STEPS = 16;
const REST_MS = 2;

/** A tenant is heavy while its CPU time, beyond what every run gets free, outruns a tenth of a core. */
const FREE_CPU_MS = 10;
const FORGIVEN_SHARE = 0.1;
const HEAVY_DEBT_MS = 250;
const MOST_DEBT_MS = 6000;

/** One tenant's use of the sandbox. */
export class Share {
  runs = 0;
  /** Steps of code that may be on a CPU at once. A run that waits for an API holds none. */
  readonly steps: Slots;
  readonly #hasCompany: () => boolean;
  #debtMs = 0;
  #chargedAt = 0;

  constructor(hasCompany: () => boolean) {
    this.#hasCompany = hasCompany;
    this.steps = new Slots(() => (this.isHeavy || hasCompany() ? STEPS_IN_COMPANY : STEPS_ALONE));
  }

  /** Whether its runs belong on the host that yields the CPU, out of other tenants' way. */
  get givesWay(): boolean {
    return this.isHeavy || (this.steps.waiting > BACKLOG_STEPS && this.#hasCompany());
  }

  get isHeavy(): boolean {
    return this.#debtMs > 0 && this.#currentDebt() > HEAVY_DEBT_MS;
  }

  /** Frees a step's slot. One that gives way rests first, since its runs also load the API and Postgres. */
  endStep(): void {
    if (this.givesWay) setTimeout(() => this.steps.release(), REST_MS);
    else this.steps.release();
  }

  charge(cpuMs: number): void {
    if (cpuMs <= FREE_CPU_MS) return;
    this.#debtMs = Math.min(MOST_DEBT_MS, this.#currentDebt() + cpuMs - FREE_CPU_MS);
    this.#chargedAt = performance.now();
  }

  forgive(): void {
    this.#debtMs = 0;
  }

  #currentDebt(): number {
    return Math.max(0, this.#debtMs - (performance.now() - this.#chargedAt) * FORGIVEN_SHARE);
  }
}

/** Admits runs, and sheds those that would only queue. */
export class Fairness {
  // Larger than the number of runs there can be, and a tenant with a run is recent.
  readonly #shares = new LRUCache<string, Share>({ max: 4 * concurrency.overloaded });
  #runs = 0;
  #latest: Share | undefined;
  #changedAt = -Infinity;

  /** Throws `RATE_LIMITED` or `UNAVAILABLE`. Pass the result to `leave` when the run is over. */
  enter(tenant: string): Share {
    let share = this.#shares.get(tenant);
    if (!share) {
      share = new Share(() => performance.now() - this.#changedAt < COMPANY_MS);
      this.#shares.set(tenant, share);
    }
    this.#refuseExcess(share);
    if (this.#latest && this.#latest !== share) this.#changedAt = performance.now();
    this.#latest = share;
    share.runs++;
    this.#runs++;
    return share;
  }

  leave(share: Share): void {
    share.runs--;
    this.#runs--;
  }

  #refuseExcess(share: Share): void {
    const most = this.#runs < concurrency.busy ? concurrency.tenant : concurrency.guaranteed;
    if (share.runs >= most) {
      throw new TenonError('RATE_LIMITED', `A tenant may have ${most} runs under way at once.`, {
        retryAfter: 1,
      });
    }
    if (this.#runs >= concurrency.overloaded) {
      const message = `Tenon is overloaded: ${concurrency.overloaded} runs are under way in this process.`;
      throw new TenonError('UNAVAILABLE', message, { retryAfter: 1 });
    }
  }
}
