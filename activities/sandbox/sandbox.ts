import type { Platform } from '../../infra/platform.ts';
import { StartError } from '../../infra/start-error.ts';
import { Fairness, type Share } from './fairness.ts';
import { hostCommand } from './host-command.ts';
import { Host } from './host.ts';
import type { GuestRequest } from './protocol.ts';
import { Run, type Job } from './run.ts';
import { Slots } from './slots.ts';

const LOW_PRIORITY = 5;
const HOSTS_APART = 4;

export type StartRun = (job: Job, onRequest: (request: GuestRequest) => void) => Run;

/** Work that starts a run. It is called once a host is ready, so that waiting for one costs the run no time. */
type Attempt<Result> = (start: StartRun) => Promise<Result>;

/** A tenant's place in the sandbox, for one call. */
export interface Admission extends Disposable {
  /** On the host that runs share. */
  together<Result>(attempt: Attempt<Result>): Promise<Result>;
  /** On a host with no other run, for one that may have been what killed the last. */
  apart<Result>(attempt: Attempt<Result>): Promise<Result>;
}

/**
 * The host processes of one Tenon process. Most runs share one. Tenants that burn CPU, crowd others out, or
 * whose code has killed a host, share a second, which yields the CPU to everything else.
 */
export class Sandbox implements AsyncDisposable {
  readonly #platform: Pick<Platform, 'confinement' | 'log'>;
  readonly #fairness = new Fairness();
  readonly #hosts = new Set<Host>();
  readonly #shared = new Map<number, Host>();
  readonly #apart = new Slots(() => HOSTS_APART);
  readonly #spare: Host[] = [];
  #closed = false;

  private constructor(platform: Pick<Platform, 'confinement' | 'log'>) {
    this.#platform = platform;
  }

  static async start(platform: Pick<Platform, 'confinement' | 'log'>): Promise<Sandbox> {
    const sandbox = new Sandbox(platform);
    const host = sandbox.#sharedHost(0);
    await host.started;
    if (!host.alive) throw new StartError(`The sandbox host did not start. ${host.complaint}`);
    return sandbox;
  }

  /** The live host processes, oldest first. */
  get hosts(): { pid: number; runs: number }[] {
    return Array.from(this.#hosts, ({ pid, runCount }) => ({ pid: pid!, runs: runCount }));
  }

  /** Throws `RATE_LIMITED` or `UNAVAILABLE` when too many runs are under way. */
  admit(tenant: string): Admission {
    const share = this.#fairness.enter(tenant);
    return {
      together: (attempt) =>
        this.#attempt(() => this.#sharedHost(share.givesWay ? LOW_PRIORITY : 0), share, attempt),
      apart: (attempt) => this.#attemptApart(share, attempt),
      [Symbol.dispose]: () => this.#fairness.leave(share),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    await Promise.all(Array.from(this.#hosts, (host) => host.close()));
  }

  async #attempt<Result>(chooseHost: () => Host, share: Share, attempt: Attempt<Result>): Promise<Result> {
    await chooseHost().started;
    return attempt((job, onRequest) => new Run(chooseHost, share, job, onRequest));
  }

  async #attemptApart<Result>(share: Share, attempt: Attempt<Result>): Promise<Result> {
    await new Promise<void>((resolve) => this.#apart.take(resolve));
    // This attempt shows whether the tenant was to blame.
    share.forgive();
    const spare = this.#spare.pop();
    const host = spare?.takesRuns ? spare : this.#spawn(0);
    try {
      return await this.#attempt(() => host, share, attempt);
    } finally {
      if (!host.alive) share.charge(Infinity);
      if (this.#apart.waiting > 0) this.#spare.push(host);
      else void host.close();
      this.#apart.release();
    }
  }

  #sharedHost(niceness: number): Host {
    let host = this.#shared.get(niceness);
    if (!host?.takesRuns) this.#shared.set(niceness, (host = this.#spawn(niceness)));
    return host;
  }

  #spawn(niceness: number): Host {
    const host = new Host(hostCommand(this.#platform.confinement, niceness), this.#platform.log);
    this.#hosts.add(host);
    void host.exited.then(() => this.#hosts.delete(host));
    if (this.#closed) void host.close();
    return host;
  }
}
