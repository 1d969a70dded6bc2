import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { absorb, endTurn } from '../../../activities/agents/memory.ts';
import { offer } from '../../../activities/agents/offered-tool.ts';
import { capText } from '../../../activities/agents/outcomes.ts';
import { recordsOf, toCard } from '../../../activities/agents/records.ts';
import { describeResultSets, retain, toReference } from '../../../activities/agents/references.ts';
import { assembleToolbox } from '../../../activities/agents/toolbox.ts';
import type { Plan, ResultSet } from '../../../activities/agents/types.ts';
import { agentDefinition } from '../../../sdk/contracts/agent.ts';
import { pageContextRequest } from '../../../sdk/contracts/turn-context-schemas.ts';
import { toPageContextRequest } from '../../../sdk/index.ts';

const seeded = { seed: 7, numRuns: 100 };

describe('an agent with 500 tools', () => {
  const toolOf = (key: string, description: string, policy = {}, inputSchema = {}) => {
    const target = { kind: 'published' as const, implementationId: 'impl', resource: key, version: 1 };
    return offer(
      { key, title: key, server: 'Billing', description, inputSchema, readOnly: true, target },
      policy,
      key,
    );
  };
  const tools = [
    toolOf('whoAmI', 'The current user', { resource: 'whoAmI' }),
    ...Array.from({ length: 496 }, (_, index) => toolOf(`get_report_${index}`, `Get report number ${index}`)),
    toolOf('createRefund', 'Give money back for a charge'),
    toolOf('listInvoiceCategories', 'List them all'),
    toolOf('חיפוש', 'חיפוש דירות'),
  ];
  const definition = agentDefinition.parse({ instructions: '' });
  const open = (memory = endTurn(null)) => assembleToolbox(definition, tools, memory);
  const names = (memory = endTurn(null)) => open(memory).tools.map(({ name }) => name);
  const search = (input: object) =>
    (
      open().plan([{ name: 'discoverAvailableActions', arguments: JSON.stringify(input) }])[0] as Plan & {
        kind: 'answered';
      }
    ).outcome;

  test('is offered its own actions and discovery, and then what it found', () => {
    expect(names()).toEqual(['discoverAvailableActions', 'whoAmI']);
    expect(names(absorb(endTurn(null), search({ query: 'refunds' })))).toEqual([
      'discoverAvailableActions',
      'whoAmI',
      'createRefund',
    ]);
  });

  test.each([
    ['get the money back', 'createRefund'],
    ['invoice category', 'listInvoiceCategories'],
    ['report 431', 'get_report_431'],
    ['get_report_43', 'get_report_43'],
    ['דירות', 'חיפוש'],
  ])('finds "%s" first', (query, name) => {
    expect(JSON.parse(search({ query }).output).actions[0].name).toBe(name);
  });

  test('finds a reworded tool by its new words only', () => {
    const call = { name: 'discoverAvailableActions', arguments: '{"query":"parcel"}' };
    const matches = ['Send a parcel', 'Send a letter'].map((description) => {
      const [plan] = assembleToolbox(definition, [toolOf('ship', description)], endTurn(null)).plan([call]);
      return plan.kind === 'answered' && JSON.parse(plan.outcome.output).matches;
    });
    expect(matches).toEqual([1, 0]);
  });

  test('can page through every tool, and is never offered more than its limit', () => {
    let memory = endTurn(null);
    const seen = new Set();
    for (let offset = 0; offset !== undefined;) {
      const outcome = search({ offset });
      const page = JSON.parse(outcome.output);
      memory = absorb(memory, outcome);
      const found = page.actions.map(({ name }: { name: string }) => name);
      expect(names(memory)).toEqual(expect.arrayContaining(found));
      expect(names(memory).length).toBeLessThanOrEqual(definition.limits.offeredTools + 1);
      for (const name of found) seen.add(name);
      offset = page.nextOffset;
    }
    expect(seen.size).toBe(500);
  });

  test('a few very large schemas are discovered too', () => {
    const large = [1, 2, 3].map((index) =>
      toolOf(`large${index}`, '', {}, { description: 'x'.repeat(50_000) }),
    );
    expect(assembleToolbox(definition, large, endTurn(null)).tools).toMatchObject([
      { name: 'discoverAvailableActions' },
    ]);
  });

  test('empty arguments mean {}, and malformed ones go back to the model', () => {
    expect(
      open().plan(['', '{"a":'].map((text) => ({ name: 'createRefund', arguments: text }))),
    ).toMatchObject([
      { call: { arguments: '{}' } },
      { outcome: { isError: true, errorCode: 'INVALID_INPUT' } },
    ]);
  });
});

test.each([
  [[{ id: 1 }], {}, [{ id: 1 }]],
  [{ tags: ['a'], errors: [], data: [{ id: 1 }] }, {}, [{ id: 1 }]],
  [{ id: 1, parts: [{ id: 2 }] }, {}, [{ id: 1, parts: [{ id: 2 }] }]],
  [{ data: [] }, {}, []],
  [{ errors: [], data: [{ other: 1 }] }, {}, undefined],
  [{ a: { b: [{ id: 1 }] } }, { records: { path: '/a/b' } }, [{ id: 1 }]],
  [{ message: 'Try later' }, { records: { path: '/data' } }, undefined],
])('the records of %j under %j are %j', (output, policy, records) => {
  expect(recordsOf(output, { referenceField: 'id', ...policy })).toEqual(records);
});

test.each([
  ['https://example.com/a', true, true],
  ['http://example.com/a', true, false],
  ['/homes/1?tab=2', true, false],
  ['javascript:alert(1)', false, false],
  ['data:image/png;base64,AA', false, false],
  ['//example.com/a', false, false],
  ['/\\example.com', false, false],
  ['/\t/example.com', false, false],
  ['https://user:word@example.com/', false, false],
])('a card takes %j as a link: %s, as an image: %s', (link, isLink, isImage) => {
  const card = toCard({ name: 'Home', link }, 'search', { title: 'name', url: 'link', imageUrl: 'link' })!;
  expect([card.url === link, card.image_url === link]).toEqual([isLink, isImage]);
});

test('four distinct result sets are retained, newest first', () => {
  const sets = [1, 2, 3, 4, 2, 5].map((id) => ({ action: 'search', references: [{ id: String(id) }] }));
  expect(sets.reduce(retain, [] as ResultSet[]).map(({ references }) => references[0]!.id)).toEqual([
    '5',
    '2',
    '4',
    '3',
  ]);
});

test('retained results fit 4,096 characters whatever their ids and titles', () => {
  const text = fc.string({ unit: fc.constantFrom('"', 'x', 'é'), minLength: 40, maxLength: 100 });
  const five = fc.array(fc.record({ id: text, title: text }), { minLength: 5, maxLength: 5 });
  const property = fc.property(fc.tuple(five, five, five, five), (lists) => {
    const policy = { referenceField: 'id', cards: { title: 'title' } };
    const sets = lists.map((list) => ({
      action: 'a'.repeat(128),
      references: list.map((record) => toReference(record, policy)),
    }));
    expect(describeResultSets(sets).length).toBeLessThanOrEqual(4096);
  });
  fc.assert(property, seeded);
});

test('capped text is within its cap and well formed, and says so whenever it was cut', () => {
  const property = fc.property(
    fc.string({ unit: 'binary', maxLength: 800, size: 'max' }),
    fc.integer({ min: 200, max: 900 }),
    (text, cap) => {
      const capped = capText(text, cap);
      expect(capped.length <= cap && capped.isWellFormed()).toBe(true);
      expect(capped === text).toBe(!capped.includes('[Truncated'));
    },
  );
  fc.assert(property, seeded);
});

describe('page context', () => {
  test('is deduplicated and bounded, and holds only its own fields', () => {
    const context = {
      pageType: 'results',
      tenantId: 'globex',
      route: 'x'.repeat(513),
      selectedResourceId: 7,
      activeFilters: { none: null, beds: 0, tags: [1, 1, 2, 3, 4, 5, 6, 7, 8, 9], odd: NaN },
      visibleResultIds: ['0', ...Array(30).keys()],
    };
    expect(toPageContextRequest(context)).toEqual({
      page_type: 'results',
      selected_resource_id: '7',
      active_filters: { beds: 0, tags: [1, 2, 3, 4, 5, 6, 7, 8] },
      visible_result_ids: Array.from({ length: 20 }, (_, index) => String(index)),
    });
  });

  test('as the SDK bounds it, is always accepted by the server', () => {
    const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.string({ minLength: 400, maxLength: 600 }));
    const list = fc.array(value, { maxLength: 24, size: 'max' });
    const activeFilters = fc.dictionary(fc.string(), fc.oneof(value, list), { maxKeys: 24, size: 'max' });
    const property = fc.property(
      fc.record({ route: value, activeFilters, visibleResultIds: list }),
      (context) => {
        expect(pageContextRequest.safeParse(toPageContextRequest(context as object)).error).toBeUndefined();
      },
    );
    fc.assert(property, { ...seeded, numRuns: 30 });
  });
});
