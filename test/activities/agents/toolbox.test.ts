import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { contextText, endTurn, extras } from '../../../activities/agents/memory.ts';
import type { Claims, Plan } from '../../../activities/agents/types.ts';
import { stringifyJson } from '../../../sdk/contracts/json.ts';
import type { Controls } from '../../../sdk/contracts/turn-context.ts';
import type { Action } from '../../../sdk/index.ts';
import { publishAgent } from '../../support/agents.ts';
import { startTenon, type TestTenon } from '../../support/stack.ts';
import { playTurns } from '../../support/toolbox.ts';
import { API_HOST, artifactOf, publishTool, resourceOf, testAndPublish } from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';

let tenon: TestTenon;
let api: Awaited<ReturnType<typeof startUpstream>>;
let own: Awaited<ReturnType<typeof publishTool>>;
let search: Action;

const homes = (...ids: unknown[]) => ({
  total: ids.length,
  items: ids.map((id, index) => ({ id, name: `Home ${index + 1}`, price: 100, link: `/homes/${index}` })),
});
const searchSchema = {
  type: 'object' as const,
  properties: {
    regions: { type: 'array' as const, items: { type: 'string' as const, enum: ['north', 'south'] } },
    maximum: { type: 'number' as const },
    sort: { type: 'string' as const },
  },
};

beforeAll(async () => {
  api = await startUpstream([API_HOST]);
  tenon = await startTenon({ TENON_TENANT_ROUTES: api.routes, TENON_ACCOUNT_ROUTES: api.routes });
  const hostApi = artifactOf({
    extensionKey: 'host',
    setupSchema: [{ key: 'apiKey', label: 'User', type: 'delegated', required: true, hosts: [API_HOST] }],
    resources: [resourceOf('search', { inputSchema: searchSchema })],
  });
  const [shared, acme] = await Promise.all([
    publishTool(tenon.owner, {
      tenantId: null,
      artifact: hostApi,
      secrets: {},
      delegatedToken: 'tester-token',
    }),
    publishTool(tenon.owner),
  ]);
  own = acme;
  search = {
    implementationId: shared.implementationId,
    resource: 'search',
    sideEffectFree: true,
    records: { totalPath: '/total' },
    cards: { title: 'name', url: 'link', fields: [{ label: 'Price', field: 'price' }] },
    referenceField: 'id',
    stickyInputs: ['regions', 'maximum'],
    hostSearch: {
      target: 'homes',
      controls: ['regions', 'maximum', 'sort'].map((input) => ({ input, control: `c_${input}` })),
    },
  };
});
beforeEach(() => {
  api.requests.length = 0;
  api.answer = () => homes('h1', 'h2');
});
afterAll(() => Promise.all([tenon.stop(), api.close()]));

async function converse(definition: Parameters<typeof publishAgent>[1], claims: Partial<Claims> = {}) {
  return playTurns(tenon, { agentId: await publishAgent(tenon.owner, definition), ...claims });
}
const lastInput = () => JSON.parse(api.requests.at(-1)!.body);

describe('what is offered', () => {
  test("a tenant gets its own tools and nobody else's, as narrowed", async () => {
    const definition = { actions: [search], tenantTools: ['tools'] };
    const names = async (claims: Partial<Claims>) => (await converse(definition, claims)).names();
    expect(await names({})).toEqual(['search', 'read', 'write']);
    expect(await names({ tenantId: 'globex' })).toEqual(['search']);
    expect(await names({ actions: [], tenantTools: [`${own.implementationId}/read`] })).toEqual(['read']);
    expect(await names({ tenantTools: ['host'] })).toEqual(['search']);
    const narrowed = await converse(definition, { tenantTools: [] });
    expect(await narrowed.call('write')).toMatchObject({ errorCode: 'NOT_FOUND' });
    expect(api.requests).toEqual([]);
  });

  test("a tenant's tool neither shadows an action nor escapes one's policy", async () => {
    const guarded = { implementationId: own.implementationId, resource: 'read', approval: 'always' as const };
    const definition = { actions: [{ ...search, name: 'write' }, guarded], tenantTools: ['tools'] };
    const chat = await converse(definition);
    expect(await chat.names()).toEqual(['write', 'read', expect.stringMatching(/^write_/)]);
    expect(await chat.plan('read')).toMatchObject({ approval: 'policy' });
    expect(await (await converse(definition, { actions: [] })).names()).toEqual([
      expect.stringMatching(/^write_/),
    ]);
  });

  test('the review shows what needs approval, and its fingerprint covers the mapping', async () => {
    const { agents } = tenon.owner;
    const save = (...actions: Action[]) => agents.save({ agentId: 'reviewed', instructions: '', actions });
    const write = { implementationId: own.implementationId, resource: 'write' };
    const first = await save(search, write);
    expect(first.actions).toMatchObject([{ needsApproval: false }, { needsApproval: true }]);
    const { revision, fingerprint } = await save({ ...search, hostSearch: undefined }, write);
    const publish = (seen: string) =>
      agents.publish({ agentId: 'reviewed', expectedRevision: revision, fingerprint: seen });
    await expect(publish(first.fingerprint)).rejects.toMatchObject({ code: 'PERMISSION_REVIEW_REQUIRED' });
    expect(await publish(fingerprint)).toMatchObject({ revision });
    await expect(save({ ...search, sideEffectFree: false })).rejects.toThrow(/hostSearch: This is only for/);
    await expect(save({ ...search, stickyInputs: ['tenant'] })).rejects.toThrow(/declares no input "tenant"/);
    await expect(save(write, write)).rejects.toThrow(/Another action is called "write"/);
  });
});

describe('calls', () => {
  test("a lookup carries the user's token, and gives cards", async () => {
    const chat = await converse({ actions: [search] });
    expect(JSON.parse((await chat.call('search')).output)).toEqual(homes('h1', 'h2'));
    expect(api.requests[0]!.headers.authorization).toBe('Bearer session-of-ada');
    expect(extras(chat.memory, 'completed').cards[1]).toEqual({
      action: 'search',
      title: 'Home 2',
      url: '/homes/1',
      fields: [{ label: 'Price', value: '100' }],
    });
  });

  test('a write whose answer was lost needs approval to be repeated, also in a later turn', async () => {
    const action = { implementationId: own.implementationId, resource: 'write', approval: 'never' as const };
    const chat = await converse({ actions: [action] });
    api.answer = (_request, response) => response.destroy();
    expect(await chat.call('write', { a: 1, b: 2 })).toMatchObject({
      errorCode: 'OUTCOME_UNKNOWN',
      output: expect.stringContaining('Do not try it again'),
    });
    await chat.nextTurn();
    expect(await chat.plan('write', { a: 2 })).toMatchObject({ approval: null });
    expect(await chat.plan('write', { b: 2, a: 1 })).toMatchObject({ approval: 'unknown_outcome' });
    api.answer = () => ({});
    await chat.call('write', { a: 1, b: 2 });
    expect(await chat.plan('write', { a: 1, b: 2 })).toMatchObject({ approval: null });
  });

  test('so does a write that was accepted before its tool failed, but not one that was refused', async () => {
    const action = { implementationId: own.implementationId, resource: 'write', approval: 'never' as const };
    const chat = await converse({ actions: [action] });
    for (const [status, approval] of [
      [422, null],
      [201, 'unknown_outcome'],
    ] as const) {
      api.answer = (_request, response) => void response.writeHead(status).end('not JSON');
      const { output } = await chat.call('write', { status });
      expect(output.includes('would repeat it')).toBe(approval !== null);
      expect(await chat.plan('write', { status })).toMatchObject({ approval });
    }
  });

  test('a planned or approved call does not outlive its version, or the disabling of its tool', async () => {
    const chat = await converse({ tenantTools: ['tools'] });
    const plan = (await chat.plan('write')) as Extract<Plan, { kind: 'call' }>;
    const confirm = async () => (await chat.toolbox()).confirm([plan.call])[0];
    expect(plan.approval).toBe('policy');
    expect(await confirm()).toMatchObject({ kind: 'call', approval: null });

    await own.tools.authoring.disable(own.target);
    expect(await chat.run(plan)).toMatchObject({ errorCode: 'IMPLEMENTATION_DISABLED' });
    await own.tools.authoring.enable(own.target);
    const { revision } = await own.tools.authoring.draft(own.target);
    const artifact = artifactOf({ metadata: { name: 'Renamed' } });
    await own.tools.authoring.submit({ ...own.target, expectedRevision: revision, artifact });
    await testAndPublish(own);
    api.requests.length = 0;
    expect(await confirm()).toMatchObject({ outcome: { errorCode: 'VERSION_CONFLICT' } });
    expect(await chat.run(plan)).toMatchObject({ errorCode: 'VERSION_CONFLICT' });
    expect(api.requests).toEqual([]);
  });

  test("results stay within the turn's budget and say when they were cut", async () => {
    const chat = await converse({ tenantTools: ['tools'], limits: { toolResultCharacters: 4000 } });
    api.answer = () => ({ text: '😀'.repeat(50_000) });
    const outputs = [(await chat.call('read')).output, (await chat.call('read')).output];
    expect(outputs.join('').length).toBeLessThanOrEqual(4000);
    for (const output of outputs)
      expect(output).toMatch(/^\{"text":"😀+\uFFFD?\n\[Truncated: the whole result has 100011/u);
    await chat.nextTurn();
    expect((await chat.call('read')).output).toBe(outputs[0]);
  });
});

describe('sticky inputs and host search', () => {
  const view = (revision: string, values?: Controls) => {
    const controls = { c_regions: null, c_maximum: null, c_sort: null, ...values };
    const snapshot = values && { revision, controls };
    return {
      hostSearchContext: {
        target: 'homes',
        controls: Object.keys(controls),
        revision,
        nonce: `n-${revision}`,
        snapshot,
      },
    };
  };

  test('inputs stick until changed or cleared, even after a failed lookup, but never when invalid', async () => {
    const chat = await converse({ actions: [search] });
    await chat.call('search', { regions: ['north'], sort: 'price' });
    api.answer = (_request, response) => response.writeHead(503).end();
    expect(await chat.call('search', { maximum: 5 })).toMatchObject({ errorCode: 'HTTP_ERROR' });
    expect(await chat.call('search', { regions: ['moon'] })).toMatchObject({ errorCode: 'INVALID_INPUT' });
    await chat.nextTurn();
    expect(contextText(chat.memory)).toContain('{"search":{"regions":["north"],"maximum":5}}');
    await chat.call('search', { regions: null });
    expect(lastInput()).toEqual({ maximum: 5 });
  });

  test('a command holds every mapped control of the last lookup, also with no matches', async () => {
    const chat = await converse({ actions: [search] });
    await chat.nextTurn(view('r1'));
    expect(extras(chat.memory, 'completed').host_search).toBeUndefined();
    await chat.call('search', { regions: ['north'] });
    api.answer = () => homes();
    await chat.call('search', { maximum: 1 });
    expect(extras(chat.memory, 'completed')).toEqual({
      cards: [],
      connect_links: [],
      host_search: {
        target: 'homes',
        nonce: 'n-r1',
        expected_revision: 'r1',
        controls: { c_regions: ['north'], c_maximum: 1, c_sort: null },
      },
    });
  });

  test('after a failed refinement, earlier results are evidence and no command', async () => {
    const chat = await converse({ actions: [search] });
    await chat.nextTurn(view('r1'));
    await chat.call('search');
    expect(extras(chat.memory, 'failed')).not.toHaveProperty('host_search');
    expect(extras(chat.memory, 'failed').lookup_outcomes).toMatchObject([
      { current_filters_confirmed: true },
    ]);
    api.answer = (_request, response) => response.writeHead(503).end();
    await chat.call('search', { maximum: 1 });
    expect(extras(chat.memory, 'completed').host_search).toBeUndefined();
    const evidence = extras(chat.memory, 'failed').lookup_outcomes;
    expect(evidence).toMatchObject([
      { returned_count: 2, total_count: 2, total_count_known: true, current_filters_confirmed: false },
    ]);
    expect(JSON.stringify(evidence)).not.toContain('h1');
  });

  test("a changed control replaces the conversation's value, and an unchanged one does not", async () => {
    const chat = await converse({ actions: [search] });
    await chat.nextTurn(view('r1', { c_regions: ['north'], c_maximum: 9, c_sort: 'by-marker' }));
    await chat.call('search', { maximum: 5 });
    expect(lastInput()).toEqual({ regions: ['north'], maximum: 5, sort: 'by-marker' });
    expect(stringifyJson(endTurn(chat.memory))).not.toContain('by-marker');

    await chat.nextTurn(view('r2', { c_regions: ['south'], c_maximum: 9, c_sort: 'by-marker' }));
    await chat.call('search');
    expect(lastInput()).toEqual({ regions: ['south'], maximum: 5, sort: 'by-marker' });
    await chat.nextTurn(view('r3', { c_regions: [], c_maximum: 9 }));
    await chat.call('search');
    expect(lastInput()).toEqual({ maximum: 5 });
  });

  test('a snapshot that would lose a filter is refused', async () => {
    const chat = await converse({ actions: [search] });
    const { hostSearchContext: good } = view('r1', {});
    const faulty = [
      { ...good, revision: 'r2' },
      { ...good, snapshot: { revision: 'r1', controls: { c_sort: null } } },
      view('r1', { c_unknown: 1 }).hostSearchContext,
    ];
    for (const hostSearchContext of faulty) {
      await expect(chat.nextTurn({ hostSearchContext })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    }
  });
});

test('ids are retained exactly, and long ones are read through handles', async () => {
  const chat = await converse({ actions: [search] });
  api.answer = () => homes(2n ** 60n);
  await chat.call('search');
  await chat.nextTurn();
  expect(contextText(chat.memory)).toContain('{"position":1,"id":"1152921504606846976","title":"Home 1"}');
  expect(await chat.names()).toEqual(['search']);

  const long = 'é'.repeat(256);
  api.answer = () => homes(`${long}x`, long);
  await chat.call('search');
  await chat.nextTurn();
  const context = contextText(chat.memory)!;
  expect(context).toContain('{"position":1,"unavailable":true}');
  expect(context).not.toContain('éé');
  expect(await chat.names()).toEqual(['search', 'readResultReferences']);

  const [handle] = /ref_[\w-]+/.exec(context)!;
  const read = {
    name: 'readResultReferences',
    arguments: JSON.stringify({ handles: [handle, 'ref_other'] }),
  };
  const outcomes = await Promise.all((await chat.toolbox()).plan(Array(5).fill(read)).map(chat.run));
  expect(JSON.parse(outcomes[0]!.output).references).toEqual([
    { handle, id: long },
    { handle: 'ref_other', unavailable: true },
  ]);
  expect(outcomes.map(({ errorCode }) => errorCode)).toEqual([...Array(4), 'LIMIT_EXCEEDED']);
});
