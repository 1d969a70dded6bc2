import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { checkCode } from '../../../activities/executor/check-code.ts';
import { API, SECRET, startExecutor } from '../../support/executor.ts';

const { run, runModule, upstream, services, stop } = await startExecutor();
afterAll(stop);
beforeEach(() => {
  upstream.requests.length = 0;
  upstream.answer = () => ({ price: 3 });
});

const refuse = (status) => (_request, response) => response.writeHead(status).end('{"reason":"no"}');

describe('a run', () => {
  test('gets its input, resource key and config, and sends a secret that it never holds', async () => {
    const outcome = await run(
      `const reply = await ctx.http.request({ url: '${API}/quote', headers: { authorization: ctx.credentials.apiKey } });
       return { input, reply, resource: ctx.resource, config: ctx.config, reversed: [...ctx.credentials.apiKey].reverse().join('') };`,
      { input: { symbol: 'A' } },
    );
    expect(outcome).toMatchObject({
      httpCalls: 1,
      output: { input: { symbol: 'A' }, reply: { price: 3 }, resource: 'main', config: { region: 'eu' } },
    });
    expect([...outcome.output.reversed].toReversed().join('')).not.toContain(SECRET);
    expect(upstream.requests[0].headers.authorization).toBe(SECRET);
  });

  test.each([10, 2_000_000])(
    'has an output of %i characters redacted and held to the depth limit',
    async (size) => {
      const withPadding = (fields: string) =>
        run(`return { padding: 'x'.repeat(${size}), ${fields} };`, { constraints: { cpuMs: 2000 } });
      const padding = 'x'.repeat(size);
      expect((await withPadding('id: 1')).output).toEqual({ padding, id: 1 });
      expect((await withPadding(`password: 'hunter2'`)).output).toEqual({ padding, password: '[REDACTED]' });
      expect((await withPadding(`deep: ${'['.repeat(128)}${']'.repeat(128)}`)).error).toMatchObject({
        code: 'INVALID_OUTPUT',
        issues: [{ code: 'depth' }],
      });
    },
  );

  test('keeps every digit of a large integer, in both directions', async () => {
    const id = 2n ** 70n + 1n;
    upstream.answer = () => ({ id: -id });
    const { output } = await run(
      `const reply = await ctx.http.request({ url: '${API}/', method: 'POST', body: input });
       return [typeof input.id, reply.id - 1n, JSON.stringify(input)];`,
      { input: { id } },
    );
    expect(output).toEqual(['bigint', -id - 1n, `{"id":${id}}`]);
    expect(upstream.requests[0].body).toBe(`{"id":${id}}`);
  });

  test('passes NUL, lone surrogates and a __proto__ key through', async () => {
    const input = JSON.parse('{"text":"a\\u0000\\ud800 😀","__proto__":1}');
    expect((await run('return input', { input })).output).toEqual(input);
  });

  test('answers null for no output, and may be a plain function', async () => {
    expect(await runModule('export default function () {}')).toMatchObject({ ok: true, output: null });
  });

  test('may await at the top level, and export by name', async () => {
    const code = `const word = await new Promise((resolve) => setTimeout(resolve, 5, 'late'));
      function main() { return word; }
      export { main as default };`;
    expect((await runModule(code)).output).toBe('late');
  });

  test('may make requests side by side, and await a failed one last', async () => {
    upstream.answer = (request, response) =>
      request.url.pathname === '/bad' ? refuse(500)(request, response) : 1;
    const { output } = await run(`const bad = ctx.http.request({ url: '${API}/bad' });
      const good = await Promise.all([1, 2, 3].map(() => ctx.http.request({ url: '${API}/good' })));
      return [good, await bad.catch((error) => [error instanceof Error, error.code, error.details.http[0].response.status])];`);
    expect(output).toEqual([
      [1, 1, 1],
      [true, 'HTTP_ERROR', 500],
    ]);
  });

  test('passes a reply of 7 MiB through within the default limits, and checks it', async () => {
    const rows = Array.from({ length: 70_000 }, (_, id) => ({ id, name: `row ${id}`.padEnd(80), on: true }));
    upstream.answer = () => rows;
    const body = `return ctx.http.request({ url: '${API}/' })`;
    expect((await run(body)).output).toHaveLength(rows.length);
    const outputSchema = {
      type: 'array',
      items: { type: 'object', properties: { id: { type: 'integer', maximum: 69_998 } } },
    };
    expect((await run(body, { resource: { outputSchema } })).error.issues).toMatchObject([
      { path: '/69999/id' },
    ]);
  });

  test('is cancelled by its signal', async () => {
    const controller = new AbortController();
    upstream.answer = () => controller.abort();
    const { error } = await run(`await ctx.http.request({ url: '${API}/' })`, { signal: controller.signal });
    expect(error.code).toBe('CANCELLED');
    expect((await run('return 1', { signal: controller.signal })).error.code).toBe('CANCELLED');
  });
});

describe('globals', () => {
  // Each expression must give in the sandbox what it gives in Node.
  test.each([
    `(u => (u.searchParams.append('q', 'a b&é'), u.pathname += '/ü', u.port = '443', [u.href, u.origin, u, String(u)]))(new URL('../x?a=1#h', 'https://Bücher.example:8/a/b/'))`,
    `(u => (u.searchParams.size, u.search = '?z=1&z=2', [u.searchParams.getAll('z'), URL.canParse('no'), URL.parse('no')]))(new URL('https://a.test'))`,
    `(p => (p.set('b', '%'), p.delete('c', '1'), p.sort(), [p + '', [...p.keys()], p.has('c'), p.get('x')]))(new URLSearchParams('?c=1&b=+&b=%zz&c=2&a'))`,
    `[new URLSearchParams({ a: 1, b: undefined }) + '', new URLSearchParams(new Map([['k', '\\ud800']])) + '']`,
    `[...new TextEncoder().encode('é😀\\ud800')]`,
    `[new TextDecoder().decode(new Uint8Array([239, 187, 191, 65, 255]).buffer), new TextDecoder('shift_jis').decode(new Uint8Array([0, 130, 160]).subarray(1))]`,
    `(d => [d.decode(new Uint8Array([65, 195]), { stream: true }), d.decode(new Uint8Array([169]))])(new TextDecoder())`,
    `[new Date(0).toLocaleString('de', { timeZone: 'Asia/Tokyo' }), (1234.5).toLocaleString('fr')]`,
    `[btoa('é\\0'), atob(' YQ ')]`,
    `[() => btoa('😀'), () => atob('*'), () => new URL('no'), () => new TextDecoder('no'), () => structuredClone(() => {})].map((f) => { try { f() } catch (e) { return e.name } })`,
    `(a => (a.self = a, (b => [b !== a, b.self === b, b.map.get(1) === b.list, b.date.getTime(), [...b.bytes]])(structuredClone((a.map.set(1, a.list), a)))))({ list: [1], map: new Map(), date: new Date(5), bytes: new Uint8Array([7]) })`,
    `[/^[0-9a-f-]{36}$/.test(crypto.randomUUID()), crypto.randomUUID() !== crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(8)).some(Boolean)]`,
    `[new Uint8Array(2).buffer instanceof ArrayBuffer, new ArrayBuffer(4).slice(1).byteLength, ArrayBuffer.isView(1)]`,
    `new Promise((done) => { const seen = []; clearTimeout(setTimeout(() => seen.push('no'))); setTimeout(() => { seen.push(1); queueMicrotask(() => seen.push(2)) }); setTimeout(() => seen.push(3)); setTimeout(() => done(seen), 20) })`,
    `new Promise((done) => { let n = 0; const id = setInterval(() => ++n === 3 && (clearInterval(id), done(n)), 1) })`,
  ])('%s', async (expression) => {
    const expected = JSON.parse(JSON.stringify(await new Function(`return ${expression}`)()));
    expect(await run(`return ${expression}`)).toMatchObject({ output: expected });
  });

  test('URLSearchParams works as a query', async () => {
    await run(`await ctx.http.request({ url: '${API}/', query: new URLSearchParams('a=1&a=2&b=3') })`);
    expect(upstream.requests[0].url.search).toBe('?a=1&a=2&b=3');
  });

  test('console is captured, bounded and redacted', async () => {
    const { logs } = await run(
      `console.log('%s is', 'it', { n: 1n }, new Error('e')); console.error(input); console.warn('x'.repeat(9000));
       for (let line = 0; line < 500; line++) console.debug(line);`,
      { input: SECRET },
    );
    expect(logs[0]).toEqual({ level: 'info', message: 'it is {"n":1} Error: e' });
    expect(logs[1].level).toBe('error');
    expect(logs[1].message).not.toContain(SECRET);
    expect(logs[2].message).toHaveLength(2001);
    expect(logs).toHaveLength(101);
  });
});

describe('errors', () => {
  test.each([10, 100_000])(
    'a broken reply of %i characters is an error that code can catch',
    async (size) => {
      upstream.answer = (_request, response) => response.end(`["${'a'.repeat(size)}`);
      const request = `ctx.http.request({ url: '${API}/' })`;
      expect((await run(`return ${request}.catch((error) => error.code)`)).output).toBe(
        'HTTP_INVALID_RESPONSE',
      );
      expect((await run(`return ${request}`)).error).toMatchObject({
        code: 'HTTP_INVALID_RESPONSE',
        source: 'api',
        details: { http: [{ request: { method: 'GET' }, response: { status: 200 } }] },
      });
    },
  );

  test('only a union with {} lets any output through', async () => {
    const fits = async (...anyOf) => (await run('return 1', { resource: { outputSchema: { anyOf } } })).ok;
    expect([await fits({ type: 'string' }, {}), await fits({ type: 'string' }, { type: 'null' })]).toEqual([
      true,
      false,
    ]);
  });

  test('input that does not fit is refused before any code runs', async () => {
    const inputSchema = { type: 'object', required: ['id'] };
    const outcome = await run(`await ctx.http.request({ url: '${API}/' })`, { resource: { inputSchema } });
    expect(outcome.error).toMatchObject({
      code: 'INVALID_INPUT',
      issues: [{ path: '/id', code: 'required' }],
    });
    expect(upstream.requests).toEqual([]);
    expect((await run('', { input: 'é'.repeat(600_000) })).error.message).toContain('1 MiB');
  });

  test.each([
    ['return 1', 'must be string'],
    ['const loop = {}; loop.loop = loop; return loop', 'circular'],
    ['let deep = []; for (let n = 0; n < 200; n++) deep = [deep]; return deep', '128 levels'],
  ])('invalid output: %s', async (body, words) => {
    const { error } = await run(body, { resource: { outputSchema: { type: 'string' } } });
    expect(error).toMatchObject({
      code: 'INVALID_OUTPUT',
      source: 'implementation',
      message: expect.stringContaining(words),
    });
  });

  test('an exception shows its name, line and three causes, redacted', async () => {
    const { error } = await run(
      `throw [1, 2, 3, 4].reduce((cause, n) => new RangeError(n + ' ' + input, { cause }), 'root');`,
      { input: SECRET },
    );
    expect(error).toMatchObject({
      code: 'IMPLEMENTATION_ERROR',
      source: 'implementation',
      details: { name: 'RangeError' },
    });
    expect(error.details.stack).toMatch(/tool\.js:2:/);
    expect(error.details.causes.map(({ message }) => message[0])).toEqual(['3', '2', '1']);
    expect(JSON.stringify(error)).not.toMatch(new RegExp(`${SECRET}|tenon:`));
  });

  test.each([
    [`throw 'plain'`, 'plain'],
    [`throw null`, 'null'],
    [`throw { status: 4 }`, '{"status":4}'],
    [`throw new Proxy({}, { get() { throw 1 } })`, 'cannot be read'],
    [`throw new Error('x'.repeat(1e6))`, 'longer than 16 KiB'],
    [`await new Promise(() => setTimeout(() => { throw new Error('in a timer') }))`, 'in a timer'],
    [
      `throw Object.assign(new Error('forged'), { code: 'HTTP_ERROR', source: 'api', requestId: 0 })`,
      'forged',
    ],
  ])('%s', async (body, words) => {
    expect((await run(body)).error).toMatchObject({
      code: 'IMPLEMENTATION_ERROR',
      message: expect.stringContaining(words),
    });
  });

  test.each([
    ['throw error', 'HTTP_ERROR', 'api', '422'],
    [`throw new Error('No quote', { cause: error })`, 'HTTP_ERROR', 'api', 'No quote'],
    [`throw new Error('No quote')`, 'IMPLEMENTATION_ERROR', 'implementation', 'No quote'],
  ])('after a failed request, %s', async (handler, code, source, words) => {
    upstream.answer = refuse(422);
    const { error } = await run(
      `try { await ctx.http.request({ url: '${API}/' }) } catch (error) { ${handler} }`,
    );
    expect(error).toMatchObject({ code, source, message: expect.stringContaining(words) });
    expect(error.details.http).toMatchObject([{ response: { status: 422, body: { reason: 'no' } } }]);
    expect(error.details.stack).toContain('tool.js:2');
  });
});

describe('writes', () => {
  const write = `ctx.http.request({ url: '${API}/orders', method: 'POST', body: {} })`;

  test('a lost reply is an unknown outcome, even when code swallows the error', async () => {
    upstream.answer = (_request, response) => response.destroy();
    expect((await run(`return ${write}.catch(() => 'failed')`)).error.code).toBe('OUTCOME_UNKNOWN');
    expect(upstream.requests).toHaveLength(1);
  });

  test('one that is under way when the code ends is seen through', async () => {
    const written = Promise.withResolvers();
    upstream.answer = async ({ method }) => {
      if (method === 'GET') return written.promise;
      written.resolve(1);
      return new Promise((resolve) => setTimeout(resolve, 200, {}));
    };
    const outcome = await run(`${write}; return ctx.http.request({ url: '${API}/' })`);
    expect(outcome).toMatchObject({ ok: true, httpCalls: 2 });
  });

  test('one that code does not wait for is reported', async () => {
    expect((await run(`${write}; return 1`)).logs).toMatchObject([
      { level: 'warn', message: expect.stringContaining('without awaiting') },
    ]);
  });

  test('a preview ends the run and sends nothing', async () => {
    const outcome = await run(`await ${write}.catch(() => {}); for (;;);`, { previewWrites: true });
    expect(outcome).toMatchObject({ ok: true, output: null, preview: { method: 'POST' } });
    expect(upstream.requests).toEqual([]);
  });

  test('code cannot catch a failure to record one', async () => {
    const beforeWrite = () => Promise.reject(new Error('lease lost'));
    await expect(run(`await ${write}.catch(() => {})`, { beforeWrite })).rejects.toThrow('lease lost');
    expect(upstream.requests).toEqual([]);
  });
});

describe('checkCode', () => {
  test('accepts a module without calling its function', async () => {
    expect(await checkCode(services, '\uFEFFexport default () => { for (;;); }\r\n// the end')).toEqual([]);
  });

  test.each([
    ['export default (a) =>\n {]', 'syntax', 'tool.js:2'],
    [`import fs from 'node:fs'; export default () => fs`, 'imports', '"node:fs"'],
    [`export * from 'tool'`, 'imports', '"tool"'],
    ['export const run = () => 1', 'no_function', 'default export'],
    ['export default 1', 'no_function', 'default export'],
    ['module.exports = () => 1', 'threw', 'module is not defined'],
    [`await 1; throw new Error('late'); export default () => 1`, 'threw', 'late'],
    ['await new Promise(() => {}); export default () => 1', 'never_settles', 'never settle'],
  ])('refuses %s', async (code, kind, words) => {
    expect(await checkCode(services, code)).toEqual([
      { path: 'artifact.code', code: kind, message: expect.stringContaining(words) },
    ]);
  });
});
