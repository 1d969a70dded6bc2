import { availableParallelism, getPriority } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { concurrency, Fairness } from '../../../activities/sandbox/fairness.ts';
import { Sandbox } from '../../../activities/sandbox/sandbox.ts';
import { defaultConstraints } from '../../../sdk/contracts/extension.ts';

// Unconfined, so that the process which the sandbox names is the host itself.
const platform = { confinement: { active: false, confine: (command) => command }, log: { warn: vi.fn() } };

const jobOf = (code) => ({
  ...defaultConstraints,
  timeoutMs: 60_000,
  program: code,
  code,
  input: '1',
  context: '{}',
});

function endingOf(sandbox, code, tenant = 'tenant') {
  using admission = sandbox.admit(tenant);
  return admission.together(async (start) => (await start(jobOf(code), () => {}).result).ending);
}

describe('hosts', () => {
  test('one that hangs is killed and replaced', async () => {
    await using sandbox = await Sandbox.start(platform);
    process.kill(sandbox.hosts[0].pid, 'SIGSTOP');
    expect(await endingOf(sandbox, 'export default () => 1')).toEqual({ type: 'host-lost' });
    expect(platform.log.warn).toHaveBeenCalledWith(
      expect.objectContaining({ hung: true }),
      expect.any(String),
    );
    expect(await endingOf(sandbox, 'export default () => 1', 'next')).toEqual({
      type: 'returned',
      json: '1',
    });
    // The tenant whose code was running is kept away from that new host.
    await endingOf(sandbox, 'export default () => 1');
    expect(sandbox.hosts).toHaveLength(2);
  });

  test('one whose isolate cannot be stopped finishes its other runs, and is then replaced', async () => {
    await using sandbox = await Sandbox.start(platform);
    const [{ pid }] = sandbox.hosts;
    using admission = sandbox.admit('bystander');
    const asked = Promise.withResolvers();
    const job = jobOf('export default (input, ctx) => ctx.http.request()');
    const bystander = await admission.together(async (start) => start(job, asked.resolve));
    const { id } = await asked.promise;
    const endless = 'export default () => Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)';
    expect(await endingOf(sandbox, endless)).toEqual({ type: 'cpu-limit' });
    bystander.reply({ id, ok: true, json: '2' });
    expect((await bystander.result).ending).toEqual({ type: 'returned', json: '2' });
    await expect.poll(() => sandbox.hosts.map((host) => host.pid)).not.toContain(pid);
    expect(await endingOf(sandbox, 'export default () => 1', 'bystander')).toMatchObject({ json: '1' });
  });

  test('time without a core is not charged to code', async () => {
    await using sandbox = await Sandbox.start(platform);
    const [{ pid }] = sandbox.hosts;
    // It returns once it has seen the clock jump, which is when the host was paused under it.
    const code = `export default () => {
      for (let last = Date.now(), now; (now = Date.now()) - last < 1200; last = now);
    }`;
    using admission = sandbox.admit('paused');
    const run = await admission.together(async (start) => start({ ...jobOf(code), cpuMs: 1000 }, () => {}));
    let ending;
    do {
      await setTimeout(200);
      process.kill(pid, 'SIGSTOP');
      await setTimeout(1300);
      process.kill(pid, 'SIGCONT');
      ending = (await Promise.race([run.result, setTimeout(300)]))?.ending;
    } while (!ending);
    expect(ending.type).toBe('returned');
  });

  test('a tenant that keeps spinning is moved, with its queue, to a host that gives way', async () => {
    await using sandbox = await Sandbox.start(platform);
    const length = 8 * availableParallelism() + 10;
    const endings = await Promise.all(Array.from({ length }, () => endingOf(sandbox, 'for (;;);')));
    expect(endings).toEqual(Array.from({ length }, () => ({ type: 'cpu-limit' })));
    const [usual, second] = sandbox.hosts.map(({ pid }) => getPriority(pid));
    expect(second).toBe(Math.min(19, usual + 5));
  });

  test('one that cannot start stops the start, and says why', async () => {
    const confine = ({ file }) => ({ file, args: ['--eval', 'console.error("no isolates here")'] });
    await expect(Sandbox.start({ ...platform, confinement: { confine } })).rejects.toThrow(
      'no isolates here',
    );
  });
});

describe('admission', () => {
  const enter = (fairness, tenant, count) => Array.from({ length: count }, () => fairness.enter(tenant));
  const refusal = (code, words) =>
    expect.objectContaining({ code, retryAfter: 1, message: expect.stringContaining(words) });

  test('a tenant at its limit is refused until one of its runs ends', () => {
    const fairness = new Fairness();
    const [share] = enter(fairness, 'flood', concurrency.tenant);
    expect(() => fairness.enter('flood')).toThrow(refusal('RATE_LIMITED', '256'));
    fairness.leave(share);
    expect(fairness.enter('flood').runs).toBe(256);
  });

  test('a backlog gives way to a tenant with few runs, but not to one that is as busy', () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const fairness = new Fairness();
    const [flood] = enter(fairness, 'flood', 100);
    for (let step = 0; step < 8 * availableParallelism() + 50; step++) flood.queueStep(() => {}, false);
    expect(flood.givesWay).toBe(false);
    enter(fairness, 'other', 50);
    expect(flood.givesWay).toBe(true);
    vi.advanceTimersByTime(1000);
    fairness.enter('other');
    expect(flood.givesWay).toBe(false);
    fairness.enter('quiet');
    expect(flood.givesWay).toBe(true);
  });

  test('a busy process still takes the first 64 callers of each tenant, until it is overloaded', () => {
    const fairness = new Fairness();
    for (const tenant of ['first', 'second']) enter(fairness, tenant, 256);
    enter(fairness, 'third', 64);
    expect(() => fairness.enter('third')).toThrow(refusal('RATE_LIMITED', '64'));
    for (let tenant = 0; tenant < 23; tenant++) enter(fairness, `tenant-${tenant}`, 64);
    expect(() => fairness.enter('late')).toThrow(refusal('UNAVAILABLE', '2048'));
  });
});
