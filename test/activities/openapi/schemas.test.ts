import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkAgainstSchema } from '../../../infra/schema-check.ts';
import { stringifyJson } from '../../../sdk/contracts/json.ts';
import { convert, describeApi, jsonBody, ref, toolWithBody } from './descriptions.ts';

const text = { type: 'string' };
const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });

describe('a schema becomes one that an artifact may hold', () => {
  test.each([
    [
      'nullable with an enum',
      { type: 'string', enum: ['a'], nullable: true },
      { type: ['string', 'null'], enum: ['a', null] },
    ],
    ['a list of types', { type: ['integer', 'null'] }, { type: ['integer', 'null'] }],
    ['a choice with null', { oneOf: [{ type: 'null' }, text] }, { type: ['string', 'null'] }],
    ['an enum with no type', { enum: [1, 2] }, { type: 'integer', enum: [1, 2] }],
    [
      'an enum spelled as another type',
      { type: 'string', enum: [1, true] },
      { type: 'string', enum: ['1', 'true'] },
    ],
    ['const', { const: 'x' }, { type: 'string', enum: ['x'] }],
    ['an array with no items', { type: 'array' }, { type: 'array', items: {} }],
    ['a tuple', { type: 'array', prefixItems: [text], items: false }, { type: 'array', items: {} }],
    [
      'an exclusive bound of 3.0',
      { type: 'integer', minimum: 0, exclusiveMinimum: true },
      { type: 'integer', minimum: 1 },
    ],
    ['an exclusive bound of 3.1', { type: 'integer', exclusiveMaximum: 10 }, { type: 'integer', maximum: 9 }],
    [
      'a 64-bit bound',
      { type: 'integer', maximum: 2n ** 63n - 1n },
      { type: 'integer', maximum: 2n ** 63n - 1n },
    ],
    ['a pattern', { type: 'string', pattern: '^a+$' }, { type: 'string', description: 'Pattern: ^a+$' }],
    ['a default that does not fit', { type: 'integer', default: 'many' }, { type: 'integer' }],
    [
      'markup',
      { ...text, description: '<p>See [the\nguide](https://x.test).</p>' },
      { ...text, description: 'See the guide.' },
    ],
    ['true', true, {}],
    [
      'a choice of titled constants',
      {
        type: 'integer',
        oneOf: [
          { const: 1, title: 'TEXT' },
          { const: 2, title: 'VOICE' },
        ],
      },
      { type: 'integer', enum: [1, 2], description: 'Values: 1 TEXT, 2 VOICE.' },
    ],
  ])('%s', (_name, schema, expected) => {
    expect(toolWithBody(object({ field: schema })).schema.properties!.field).toEqual(expected);
  });
});

test('allOf merges properties, requirements and bounds, even of closed parts', () => {
  const base = object(
    { name: { ...text, maxLength: 9 } },
    { required: ['name'], additionalProperties: false },
  );
  const tool = toolWithBody(
    { allOf: [ref('Base'), object({ name: { minLength: 2 }, size: { type: 'integer' } })] },
    { Base: base },
  );
  expect(tool.schema).toMatchObject({
    required: ['name'],
    properties: { name: { minLength: 2, maxLength: 9 } },
  });
  expect(tool.accepts({ name: 'ab', size: 1 })).toBe(true);
});

test('a value may fit several options of a oneOf, and has the fields declared beside it', () => {
  const options = [
    object({ a: text }, { additionalProperties: false }),
    object({ b: text }, { required: ['b'] }),
  ];
  const tool = toolWithBody(object({ id: text }, { required: ['id'], oneOf: options }));
  expect([{ id: '1', a: '' }, { id: '1', b: '' }, { a: '' }].map(tool.accepts)).toEqual([true, true, false]);
});

test('a discriminator names each option, also where the option includes its parent', () => {
  const schemas = {
    Pet: {
      ...object({ kind: text }),
      oneOf: [ref('Cat'), ref('Dog')],
      discriminator: { propertyName: 'kind', mapping: { cat: ref('Cat').$ref } },
    },
    Cat: { allOf: [ref('Pet'), object({ lives: { type: 'integer' } })] },
    Dog: { allOf: [ref('Pet'), object({ breed: text })] },
  };
  const tool = toolWithBody(ref('Pet'), schemas);
  expect(tool.example).toEqual({ kind: 'cat' });
  expect([{ kind: 'Dog' }, { kind: 'fish' }].map(tool.accepts)).toEqual([true, false]);
});

test('a cycle is cut where it closes, and deeper values can still be sent', () => {
  const tool = toolWithBody(ref('Tree'), {
    Tree: object({ name: text, children: { type: 'array', items: ref('Tree') } }),
  });
  expect(stringifyJson(tool.schema).length).toBeLessThan(300);
  expect(tool.accepts({ children: [{ children: [{ children: [{ name: 'deep' }] }] }] })).toBe(true);
});

test('a schema that has no finite value imports with no example', () => {
  expect(
    toolWithBody(ref('Loop'), { Loop: object({ next: ref('Loop') }, { required: ['next'] }) }).example,
  ).toBeUndefined();
});

test('read-only fields are left out of input, and write-only ones out of output', () => {
  const user = object(
    { id: { ...ref('Id'), readOnly: true }, password: { ...text, writeOnly: true } },
    { required: ['id', 'password'] },
  );
  const operation = { requestBody: jsonBody(user), responses: { 201: jsonBody(user) } };
  const [resource] = convert(
    describeApi({ '/users': { post: operation } }, { components: { schemas: { Id: text } } }),
  ).artifact.resources;
  expect(resource!.inputSchema.properties!.body).toEqual(
    object({ password: text }, { required: ['password'] }),
  );
  expect(resource!.outputSchema).toEqual({ anyOf: [object({ id: text }), {}] });
});

test('a large schema loses depth and prose, and no field', () => {
  const wide = (inner: object) =>
    object(Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`field${index}`, inner])), {
      description: 'Much is said about this. '.repeat(40),
      additionalProperties: false,
    });
  const tool = toolWithBody(wide(ref('Middle')), { Middle: wide(ref('Inner')), Inner: wide(text) });
  expect(stringifyJson(tool.resource).length).toBeLessThan(8192);
  expect(Object.keys(tool.schema.properties!)).toHaveLength(40);
  expect(
    tool.accepts({ field0: { field39: { field39: 'x' } }, field39: { field39: { field39: 'x' } } }),
  ).toBe(true);
  expect(tool.accepts({ misspelt: 1 })).toBe(false);
});

test('references that double at each level do not multiply the work', () => {
  const levels = Array.from({ length: 60 }, (_, level) => {
    const next = level === 59 ? text : ref(`L${level + 1}`);
    return [`L${level}`, { anyOf: [next, { type: 'array', items: next }] }];
  });
  expect(stringifyJson(toolWithBody(ref('L0'), Object.fromEntries(levels)).resource).length).toBeLessThan(
    8192,
  );
});

test('an example comes from the file where that fits, and otherwise from formats, patterns and bounds', () => {
  const properties = {
    given: { ...text, example: 'doggie' },
    wrong: { type: 'integer', example: 'ten', minimum: 5 },
    when: { ...text, format: 'date' },
    sid: { ...text, pattern: '^AC[0-9a-f]{4}$' },
    long: { ...text, pattern: '^[a-z]+$', minLength: 3 },
    settings: object({ on: { type: 'boolean' } }),
    distinct: {
      type: 'array',
      minItems: 2,
      uniqueItems: true,
      items: { ...text, pattern: '^(0|[1-9][0-9]*)$' },
    },
    bomb: { ...text, pattern: '^((a{999}){999}){999}$' },
  };
  expect(
    toolWithBody(object({ ...properties, optional: text }, { required: Object.keys(properties) })).example,
  ).toEqual({
    given: 'doggie',
    wrong: 6,
    when: '2025-01-15',
    sid: 'AC0000',
    long: expect.stringMatching(/^[a-z]{3,}$/),
    settings: { on: false },
    distinct: ['0', '2'],
    bomb: 'example',
  });
});

test('what looks like a credential is dropped from examples, defaults and prose', () => {
  const key = `sk_live_${'a1B2c3D4e5'.repeat(3)}`;
  const tool = toolWithBody(
    object(
      { key: { ...text, example: key, default: key, description: `Such as ${key}` } },
      { required: ['key'] },
    ),
  );
  expect(stringifyJson(tool.resource)).not.toContain(key);
});

test('any schema imports, and every value that it allows can be sent', async () => {
  const { schema: schemas } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(
        text,
        { type: 'integer', minimum: 1 },
        { enum: ['a', 1] },
        { type: ['number', 'null'] },
        {},
      ),
      fc.record({ type: fc.constant('array'), items: tie('schema') }),
      fc.record(
        {
          type: fc.constant('object'),
          properties: fc.dictionary(fc.constantFrom('a', 'b'), tie('schema')),
          required: fc.subarray(['a', 'b']),
          additionalProperties: fc.oneof(fc.boolean(), tie('schema')),
        },
        { requiredKeys: ['type'] },
      ),
      fc.dictionary(
        fc.constantFrom('anyOf', 'oneOf', 'allOf'),
        fc.array(tie('schema'), { minLength: 1, maxLength: 3 }),
        { maxKeys: 2 },
      ),
    ),
  }));
  const { value: values } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('a', 1, 0.5, null),
      fc.array(tie('value'), { maxLength: 1 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value')),
    ),
  }));
  const property = fc.property(
    schemas,
    fc.array(values, { minLength: 30, maxLength: 30 }),
    (schema, bodies) => {
      const original = JSON.parse(JSON.stringify(schema));
      const allowed = bodies.filter(
        (body) => checkAgainstSchema(original, JSON.stringify(body)).length === 0,
      );
      const { accepts } = toolWithBody(schema);
      expect(allowed.filter((body) => !accepts(body))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 200 });
});

test('a field whose schema is missing takes any value, with a note', () => {
  const { artifact, notes } = convert(
    describeApi({ '/a': { post: { requestBody: jsonBody(object({ extra: ref('Gone'), name: text })) } } }),
  );
  expect(artifact.resources[0]!.inputSchema.properties!.body).toEqual(object({ extra: {}, name: text }));
  expect(notes).toEqual([
    { message: expect.stringContaining('#/components/schemas/Gone'), operations: ['post_a'] },
  ]);
});

test('an enum that does not fit is named in words', () => {
  const values = Array.from({ length: 2000 }, (_, index) => `v${index}`);
  expect(toolWithBody(object({ zone: { enum: values } })).schema.properties!.zone).toEqual({
    type: 'string',
    description: 'One of 2000 values, such as ["v1998","v1999"].',
  });
});
