import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { startTenon } from '../../support/stack.ts';
import {
  API_HOST,
  API_SECRET,
  computationOf,
  createDraft,
  publishTool,
  resourceOf,
  testAndPublish,
} from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';

const upstream = await startUpstream([API_HOST]);
const tenon = await startTenon({ TENON_TENANT_ROUTES: upstream.routes });
const { owner } = tenon;
afterAll(() => Promise.all([tenon.stop(), upstream.close()]));
beforeEach(() => void (upstream.answer = () => ({ price: 5 })));

const lastKey = () => upstream.requests.at(-1)!.headers.authorization;
const code = (code: string) => ({ code });

describe('published versions', () => {
  test('a version keeps its code and secrets while the draft moves on, and can be rolled back to', async () => {
    const { tools, target, expectedRevision } = await publishTool(owner);
    const run = (version?: number) => tools.run({ ...target, tenantId: 'acme', resource: 'read', version });
    await tools.authoring.setup({ ...target, expectedRevision, secrets: { apiKey: 'second-secret' } });
    expect(await run(1)).toMatchObject({ ok: true, output: { price: 5 }, version: 1, httpCalls: 1 });
    expect(lastKey()).toBe(`Bearer ${API_SECRET}`);

    const { revision } = await testAndPublish({ tools, target });
    await expect(run(1)).rejects.toMatchObject(code('VERSION_CONFLICT'));
    await run();
    expect(lastKey()).toBe('Bearer second-secret');
    await tools.authoring.rollback({ ...target, version: 1, expectedRevision: revision });
    expect(await run()).toMatchObject({ version: 1 });
    expect(lastKey()).toBe(`Bearer ${API_SECRET}`);
    expect(await tools.authoring.versions(target)).toMatchObject([
      { version: 2, current: false },
      { version: 1, current: true },
    ]);
    expect(await testAndPublish({ tools, target })).toMatchObject({ version: 3 });
  });

  test('a replaced secret does not come back with a rollback or the next publication', async () => {
    const { tools, target } = await publishTool(owner);
    await testAndPublish({ tools, target });
    const run = () => tools.run({ ...target, tenantId: 'acme', resource: 'read' });
    await run();
    const { versions, revision } = await tools.authoring.replaceSecret({
      ...target,
      secrets: { apiKey: 'fresh-secret' },
    });
    expect(versions).toEqual([2, 1]);
    const before = upstream.requests.length;
    await run();
    await tools.authoring.rollback({ ...target, version: 1, expectedRevision: revision });
    await run();
    await testAndPublish({ tools, target });
    expect(new Set(upstream.requests.slice(before).map(({ headers }) => headers.authorization))).toEqual(
      new Set(['Bearer fresh-secret']),
    );
  });

  test('list and run know only what is published and enabled', async () => {
    const [drafted, { tools, target }] = [
      await createDraft(owner, { tenantId: 'lister' }),
      await publishTool(owner, { tenantId: 'lister' }),
    ];
    const runtime = tenon
      .client((await owner.issueKey({ tenantId: 'lister', role: 'execute' })).token)
      .use('tools');
    const run = ({ implementationId } = target) =>
      runtime.run({ tenantId: 'lister', implementationId, resource: 'read' });
    expect(await runtime.list()).toMatchObject([
      { id: target.implementationId, version: 1, resources: [{ key: 'read' }, { key: 'write' }] },
    ]);
    expect(JSON.stringify(await runtime.get(target))).not.toContain('export default');
    await expect(runtime.list({ drafts: true })).rejects.toMatchObject(code('FORBIDDEN'));
    expect(await tools.list({ tenantId: 'lister', drafts: true })).toHaveLength(2);
    await expect(run(drafted.target)).rejects.toMatchObject(code('NOT_PUBLISHED'));

    await tools.authoring.disable(target);
    expect(await runtime.list()).toEqual([]);
    await expect(run()).rejects.toMatchObject(code('IMPLEMENTATION_DISABLED'));
    await tools.authoring.enable(target);
    expect(await run()).toMatchObject({ ok: true });
    await tools.authoring.delete(target);
    await expect(run()).rejects.toMatchObject(code('NOT_FOUND'));
  });

  test('a rule has fixed schemas and runs without naming its resource, losing no digit or character', async () => {
    const schema = {
      type: 'object' as const,
      properties: { id: { type: 'integer' as const }, note: { type: 'string' as const } },
    };
    await owner.define({ key: 'discount', usage: 'rule', inputSchema: schema, outputSchema: schema });
    const tools = owner.use('discount');
    const resources = [resourceOf('decide', { type: 'rule', inputSchema: schema, outputSchema: schema })];
    const artifact = computationOf('export default (input) => input', {
      extensionKey: 'discount',
      capabilities: {},
      resources,
    });
    const target = {
      tenantId: 'acme',
      implementationId: (await tools.authoring.submit({ tenantId: 'acme', artifact })).implementationId!,
    };
    const input = { id: 2n ** 63n + 1n, note: 'nul \0 and lone \ud800' };
    await testAndPublish({ tools, target }, { inputs: { decide: input } });
    for (const _repeat of [1, 2])
      expect(await tools.run({ ...target, input, idempotencyKey: 'k' })).toMatchObject({ output: input });
    expect(await tools.run({ ...target, input: { id: 'x' } })).toMatchObject({
      error: { code: 'INVALID_INPUT', issues: [{ path: '/id' }] },
    });
  });
});

describe('idempotency keys', () => {
  test('repeats send one write and get one result, even after the tool is disabled', async () => {
    const { tools, target } = await publishTool(owner);
    const run = (input: object) =>
      tools.run({ ...target, tenantId: 'acme', resource: 'write', input, idempotencyKey: 'order-1' });
    const before = upstream.requests.length;
    const results = await Promise.all([run({ a: 1, b: 2 }), run({ b: 2, a: 1 }), run({ a: 1, b: 2 })]);
    await tools.authoring.disable(target);
    expect([...results, await run({ a: 1, b: 2 })]).toEqual(Array(4).fill(results[0]));
    expect(upstream.requests.length - before).toBe(1);
    await expect(run({ a: 2 })).rejects.toMatchObject(code('IDEMPOTENCY_CONFLICT'));
  });

  test('a write whose reply is lost is unknown, in the result and the history, and is not sent again', async () => {
    const { tools, target } = await publishTool(owner);
    upstream.answer = (_request, response) => void response.destroy();
    const before = upstream.requests.length;
    for (const _repeat of [1, 2]) {
      const result = await tools.run({
        ...target,
        tenantId: 'acme',
        resource: 'write',
        idempotencyKey: 'lost',
      });
      expect(result).toMatchObject({ ok: false, error: code('OUTCOME_UNKNOWN') });
    }
    expect(upstream.requests.length - before).toBe(1);
    expect(await tools.authoring.executions({ ...target, limit: 1 })).toMatchObject([
      { mode: 'run', state: 'unknown', resource: 'write' },
    ]);
  });
});
