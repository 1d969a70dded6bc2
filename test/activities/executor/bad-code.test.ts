import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { API, startExecutor } from '../../support/executor.ts';

const { run, runModule, upstream, services, stop } = await startExecutor();
const { sandbox } = services;
afterAll(stop);
beforeEach(() => {
  upstream.requests.length = 0;
  upstream.answer = () => ({});
});

const read = `ctx.http.request({ url: '${API}/' })`;
const write = `ctx.http.request({ url: '${API}/', method: 'POST' })`;

/** Holds every reply back until `release` is called. */
function holdReplies() {
  const { promise, resolve } = Promise.withResolvers();
  upstream.answer = () => promise;
  return () => resolve('held');
}

test.each([
  ['throws', `await ${write}; await ${write}; throw new Error('late');`, 200, 2],
  ['passes a limit', `await ${write}; for (;;);`, 200, 1],
  ['only read', `await ${read}; throw new Error('late');`, 200, undefined],
  ['had its write refused', `await ${write};`, 422, undefined],
])('a failed run that %s says how many writes were accepted', async (_name, code, status, count) => {
  upstream.answer = (_request, response) => void response.writeHead(status).end('{}');
  expect((await run(code)).error.details?.acceptedWrites).toBe(count);
});

describe('limits', () => {
  const roomy = { cpuMs: 5000, memoryMb: 16 };

  test.each([
    ['an endless loop', 'for (;;);', 'CPU_LIMIT'],
    ['an endless loop of microtasks', 'for (;;) await null;', 'CPU_LIMIT'],
    ['an endless loop after a request', `await ${read}; for (;;);`, 'CPU_LIMIT'],
    [
      'small steps between timers',
      'for (;;) { for (let n = 0; n < 2e6; n++); await new Promise((go) => setTimeout(go)); }',
      'CPU_LIMIT',
    ],
    ['endless refused requests', `for (;;) await ${read}.catch(() => {});`, 'CPU_LIMIT'],
    ['endless work for the host', `for (const text = 'a'.repeat(1e5); ; ) btoa(text);`, 'CPU_LIMIT'],
    ['a backtracking pattern', `/(a+)+b/.test('a'.repeat(60))`, 'CPU_LIMIT'],
    ['a loop in toJSON', 'return { toJSON() { for (;;); } }', 'CPU_LIMIT'],
    ['a loop in a thrown value', 'throw { get message() { for (;;); } }', 'CPU_LIMIT'],
    ['endless recursion', '(function deeper() { deeper() })()', 'IMPLEMENTATION_ERROR', { cpuMs: 5000 }],
    ['a promise that never settles', `await ${read}; await new Promise(() => {})`, 'TIMEOUT'],
    [
      'a timer past the deadline',
      'await new Promise((go) => setTimeout(go, 1e12))',
      'TIMEOUT',
      { timeoutMs: 100 },
    ],
    ['a memory bomb', 'const all = []; for (;;) all.push(new Array(1e5).fill(1.5));', 'MEMORY_LIMIT', roomy],
    [
      'a buffer past the memory limit',
      'new ArrayBuffer(2 ** 28, { maxByteLength: 2 ** 29 })',
      'IMPLEMENTATION_ERROR',
      roomy,
    ],
    ['a query too long to parse', `new URLSearchParams('a&'.repeat(1e5))`, 'IMPLEMENTATION_ERROR'],
    ['an output bomb', `return 'x'.repeat(9e6)`, 'OUTPUT_LIMIT', { cpuMs: 5000 }],
    ['an output bomb of wide characters', `return '€'.repeat(3e6)`, 'OUTPUT_LIMIT', { cpuMs: 5000 }],
    [
      'a request bomb',
      `await ctx.http.request({ body: 'x'.repeat(17e6) })`,
      'HTTP_REQUEST_INVALID',
      { cpuMs: 5000 },
    ],
    [
      'too many requests',
      `for (let n = 0; n < 3; n++) await ${read}`,
      'HTTP_CALL_LIMIT',
      { maxHttpCalls: 2 },
    ],
    [
      'a flood of requests',
      `await Promise.all(Array.from({ length: 1000 }, () => ${read}))`,
      'HTTP_CALL_LIMIT',
      { cpuMs: 5000 },
    ],
  ])('%s harms no other run', async (_name, body, code, constraints) => {
    const [{ pid }] = sandbox.hosts;
    const [bad, good] = await Promise.all([run(body, { constraints }), run(`await ${read}; return 1`)]);
    expect(bad.error?.code).toBe(code);
    expect(good.output).toBe(1);
    expect(sandbox.hosts[0]).toEqual({ pid, runs: 0 });
  });

  test('the top level is held to the limits too', async () => {
    expect((await runModule('for (;;); export default () => 1')).error.code).toBe('CPU_LIMIT');
  });

  test('waiting costs no CPU time', async () => {
    expect((await run('return new Promise((go) => setTimeout(go, 200, 1))')).output).toBe(1);
  });

  test('an API that never answers is a timeout for a read, and unknown for a write', async () => {
    holdReplies();
    const constraints = { timeoutMs: 1500 };
    const [reading, writing] = await Promise.all(
      [read, write].map((call) => run(`await ${call}`, { constraints })),
    );
    expect(reading.error.code).toBe('TIMEOUT');
    const wasSent = upstream.requests.some(({ method }) => method === 'POST');
    expect(writing.error.code).toBe(wasSent ? 'OUTCOME_UNKNOWN' : 'TIMEOUT');
  });
});

describe('isolation', () => {
  test('code finds no way out of its isolate', async () => {
    const names =
      'process require fetch Buffer WebAssembly SharedArrayBuffer Atomics FinalizationRegistry'.split(' ');
    const { output } = await run(
      `const reach = (from) => from.constructor.constructor('return typeof process')();
       let error; try { new URL('no') } catch (thrown) { error = thrown }
       return [input.filter((name) => name in globalThis), [ctx, ctx.http.request, setTimeout, error, new TextEncoder().encode('')].map(reach), error.stack];`,
      { input: names },
    );
    expect(output[0]).toEqual([]);
    expect(output[2]).not.toMatch(/node:|sandbox-host/);
    expect(output[1]).toEqual(Array(5).fill('undefined'));
  });

  test.each([`import 'node:fs'; export default () => 1`, `export default () => import('node:fs')`])(
    '%s',
    async (code) => {
      expect((await runModule(code)).error).toMatchObject({
        code: 'IMPLEMENTATION_ERROR',
        message: expect.stringContaining('cannot import'),
      });
    },
  );

  test('nothing that a run leaves behind is visible to the next', async () => {
    const code = `let count = 0;
      export default function main() {
        const seen = [++count, globalThis.left, ({}).left, main.left, URL.left, RegExp.$1, JSON.parse.name];
        globalThis.left = Object.prototype.left = main.left = URL.left = 'left';
        JSON.parse = () => 'left';
        /(left)/.test('left');
        setTimeout(() => console.log('left'));
        return seen;
      }`;
    // Enough runs to use one isolate many times, and to outlive it.
    for (let round = 0; round < 70; round++) {
      const outcome = await runModule(code, { programId: 'same', tenantId: 'same' });
      expect(outcome).toMatchObject({ output: [1, null, null, null, null, '', 'parse'], logs: [] });
    }
  });

  test('tenants share no isolate, and an evicted program runs again', async () => {
    const runAs = (tenant) => run(`return ${tenant}`, { programId: 'one', tenantId: `tenant-${tenant}` });
    const tenants = Array.from({ length: 150 }, (_, index) => index);
    for (const tenant of [...tenants, 0, 149]) expect((await runAs(tenant)).output).toBe(tenant);
  });

  test('code that replaces built-ins spoils only its own result', async () => {
    const outcome = await run(`console.log('kept'); const reply = ${read};
      JSON.stringify = () => '"},{'; Array.prototype.push = Object.setPrototypeOf = null;
      Object.defineProperty(Object.prototype, 'ending', { set() {}, get: () => 1 });
      return [await reply];`);
    expect(outcome).toMatchObject({ output: [{}], logs: [{ message: 'kept' }] });
  });
});

describe('requests', () => {
  test.each([
    ['an unapproved host', `url: 'https://other.example.test/'`, 'HTTP_REQUEST_DENIED'],
    ['plain HTTP', `url: 'http://api.example.test/'`, 'HTTP_REQUEST_DENIED'],
    ['a Host header', `url: '${API}/', headers: { Host: 'other.example.test' }`, /^HTTP_REQUEST_/],
    [
      'a forged credential',
      `url: '${API}/', auth: { credential: 'apiKey', header: 'x-key' }`,
      'CREDENTIAL_UNAVAILABLE',
    ],
    ['no URL', '', 'HTTP_REQUEST_INVALID'],
  ])('%s is refused before anything is sent', async (_name, fields, code) => {
    const { error } = await run(`await ctx.http.request({ ${fields} })`);
    expect(error).toMatchObject({ code: expect.stringMatching(code), source: 'platform' });
    expect(upstream.requests).toEqual([]);
  });

  test('a placeholder from an earlier run is worth nothing', async () => {
    const options = { programId: 'reuse', tenantId: 'reuse' };
    const body = `if (!input) return [...ctx.credentials.apiKey];
      await ctx.http.request({ url: '${API}/', headers: { 'x-key': input.join('') } });`;
    const { output } = await run(body, { ...options, input: null });
    expect((await run(body, { ...options, input: output })).error.code).toBe('CREDENTIAL_UNAVAILABLE');
    expect(upstream.requests).toEqual([]);
  });

  test('a redirect is not followed', async () => {
    upstream.answer = (_request, response) => response.writeHead(302, { location: `${API}/next` }).end();
    expect((await run(`await ${read}`)).error.code).toMatch(/^HTTP_/);
    expect(upstream.requests).toHaveLength(1);
  });

  test('a read-only resource cannot write', async () => {
    expect((await run(`await ${write}`, { resource: { readOnly: true } })).error.code).toBe(
      'HTTP_REQUEST_DENIED',
    );
  });
});

describe('a host that dies', () => {
  const requestCount = () => upstream.requests.length;
  const busyHosts = () => sandbox.hosts.filter(({ runs }) => runs > 0);

  test('takes reads with it, which run again apart from each other, and writes, which do not', async () => {
    const release = holdReplies();
    const held = upstream.answer;
    upstream.answer = (request) => (request.method === 'POST' ? {} : held());
    const outcomes = Promise.all([
      run(`return ${read}`),
      run(`return ${read}`),
      run(`await ${write}; return ${read}`),
    ]);
    await expect.poll(requestCount).toBe(4);
    process.kill(busyHosts()[0].pid, 'SIGKILL');
    await expect.poll(requestCount).toBe(6);
    expect(busyHosts()).toMatchObject([{ runs: 1 }, { runs: 1 }]);
    release();
    expect(await outcomes).toMatchObject([
      { output: 'held' },
      { output: 'held' },
      { error: { code: 'SANDBOX_FAILED', details: { acceptedWrites: 1 } } },
    ]);
    expect(upstream.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
    expect((await run('return 1')).output).toBe(1);
  });

  test('twice ends the run, and its tenant then keeps away from the others', async () => {
    const release = holdReplies();
    const outcome = run(`return ${read}`, { tenantId: 'suspect' });
    for (const count of [1, 2]) {
      await expect.poll(requestCount).toBe(count);
      process.kill(busyHosts()[0].pid, 'SIGKILL');
    }
    expect((await outcome).error.code).toBe('SANDBOX_FAILED');
    const later = Promise.all(
      ['suspect', 'bystander'].map((tenantId) => run(`return ${read}`, { tenantId })),
    );
    await expect.poll(requestCount).toBe(4);
    expect(busyHosts()).toHaveLength(2);
    release();
    expect((await later).map(({ error }) => error)).toEqual([undefined, undefined]);
  });
});

describe('fairness', () => {
  test('64 callers of one tenant all wait for a slow API at once', async () => {
    const release = holdReplies();
    const outcomes = Promise.all(
      Array.from({ length: 64 }, () => run(`return ${read}`, { tenantId: 'busy', programId: 'busy' })),
    );
    await expect.poll(() => upstream.requests.length).toBe(64);
    release();
    expect(new Set((await outcomes).map(({ output }) => output))).toEqual(new Set(['held']));
  });

  test("a tenant's backlog moves to another host once a second tenant is active", async () => {
    await run('return 1', { tenantId: 'quiet' });
    const release = holdReplies();
    const outcomes = Promise.all(
      ['quiet', ...Array(99).fill('flooder')].map((tenantId) => run(`return ${read}`, { tenantId })),
    );
    await expect.poll(() => upstream.requests.length).toBe(100);
    expect(sandbox.hosts.filter(({ runs }) => runs > 0)).toHaveLength(2);
    release();
    expect(new Set((await outcomes).map(({ output }) => output))).toEqual(new Set(['held']));
  });

  test('a run does not queue behind the loops of another tenant', async () => {
    const controller = new AbortController();
    const options = { tenantId: 'spinner', constraints: { cpuMs: 5000 }, signal: controller.signal };
    const loops = Array.from({ length: 64 }, () => run('for (;;);', options));
    expect((await run(`await ${read}; return 1`)).output).toBe(1);
    controller.abort();
    expect(new Set((await Promise.all(loops)).map(({ error }) => error.code))).toEqual(
      new Set(['CANCELLED']),
    );
  });
});
