import { availableParallelism } from 'node:os';
import { LRUCache } from 'lru-cache';
import { TenonError } from '../../sdk/contracts/error.ts';
import { Slots } from './slots.ts';

/** Runs at once in one process. Once it is `busy`, a tenant gets only its `guaranteed` number. */
export const concurrency = { guaranteed: 64, tenant: 256, busy: 512, overloaded: 2048 } as const;

/** More than can run at once, because steps that travel together cost both processes far less. */
const STEPS_ALONE = 8 * availableParallelism();
const STEPS_IN_COMPANY = Math.max(1, Math.floor(availableParallelism() / 2));
/** Company is another tenant that has lately begun a run with few under way. Holding back for a busy one helps nobody. */
const COMPANY_MS = 1000;
const FEW_RUNS = 8;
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
  readonly #steps: Slots;
  readonly #hasCompany: () => boolean;
  #debtMs = 0;
  #chargedAt = 0;

  constructor(hasCompany: () => boolean) {
    this.#hasCompany = hasCompany;
    this.#steps = new Slots(() => (this.#isHeavy || hasCompany() ? STEPS_IN_COMPANY : STEPS_ALONE));
  }

  /** Whether its runs belong on the host that yields the CPU, out of other tenants' way. */
  get givesWay(): boolean {
    return this.#isHeavy || (this.#steps.waiting > BACKLOG_STEPS && this.#hasCompany());
  }

  /** Calls `send` once the step has a slot. An urgent step goes before the tenant's others. */
  queueStep(send: () => void, isUrgent: boolean): void {
    this.#steps.take(send, isUrgent);
  }

  /** Frees a step's slot. One that gives way rests first, since its runs also load the API and Postgres. */
  endStep(): void {
    if (this.givesWay && this.#hasCompany()) setTimeout(() => this.#steps.release(), REST_MS);
    else this.#steps.release();
  }

  /** Ends a step, whether or not it has had its slot. */
  dropStep(send: () => void): void {
    if (!this.#steps.withdraw(send)) this.endStep();
  }

  charge(cpuMs: number): void {
    if (cpuMs <= FREE_CPU_MS) return;
    this.#debtMs = Math.min(MOST_DEBT_MS, this.#currentDebt() + cpuMs - FREE_CPU_MS);
    this.#chargedAt = performance.now();
  }

  forgive(): void {
    this.#debtMs = 0;
  }

  get #isHeavy(): boolean {
    return this.#debtMs > 0 && this.#currentDebt() > HEAVY_DEBT_MS;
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
  /** The last two tenants that began a run with few under way, the latest first. */
  #quiet: { share: Share; at: number }[] = [];

  /** Throws `RATE_LIMITED` or `UNAVAILABLE`. Pass the result to `leave` when the run is over. */
  enter(tenant: string): Share {
    const share = this.#shares.get(tenant) ?? this.#add(tenant);
    this.#refuseExcess(share);
    if (share.runs < FEW_RUNS) {
      const others = this.#quiet.filter((seen) => seen.share !== share);
      this.#quiet = [{ share, at: performance.now() }, ...others.slice(0, 1)];
    }
    share.runs++;
    this.#runs++;
    return share;
  }

  leave(share: Share): void {
    share.runs--;
    this.#runs--;
  }

  #add(tenant: string): Share {
    const share: Share = new Share(() =>
      this.#quiet.some((seen) => seen.share !== share && performance.now() - seen.at < COMPANY_MS),
    );
    this.#shares.set(tenant, share);
    return share;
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
