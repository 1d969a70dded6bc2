import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkAgainstSchema } from '../../infra/schema-check.ts';
import { schemaIssues } from '../../sdk/contracts/json-schema.ts';
import { createTestInput, stringifyJson, validateTestInput, type JsonSchema } from '../../sdk/index.ts';

const inputSchema: JsonSchema = {
  type: 'object',
  properties: {
    recordId: { type: 'string', format: 'uuid' },
    limit: { type: 'integer', default: 3, maximum: 10 },
    'a/b c': { type: 'array', items: { anyOf: [{ type: 'string' }, { type: 'null' }] } },
  },
  required: ['recordId', 'a/b c'],
  additionalProperties: false,
};
const testing = {
  exampleInput: { recordId: 'YOUR_RECORD_ID', limit: 5, 'a/b c': [] },
  userInputs: [{ path: '/recordId', instructions: 'Copy a record id.' }],
};

test('starting values leave out what the user must supply, and make nothing up', () => {
  expect(createTestInput({ inputSchema, testing })).toEqual({ limit: 5, 'a/b c': [] });
  expect(testing.exampleInput.recordId).toBe('YOUR_RECORD_ID');
  expect(createTestInput({ inputSchema })).toEqual({ limit: 3, 'a/b c': [] });
  expect(
    createTestInput({
      inputSchema,
      testing: { ...testing, userInputs: [{ path: '', instructions: 'All' }] },
    }),
  ).toBeUndefined();
});

test.each([
  [{ recordId: 'not a uuid', 'a/b c': [null] }, []],
  [{ 'a/b c': [] }, ['/recordId user_input_required']],
  [{ recordId: 'r' }, ['/a~1b c required']],
  [
    { recordId: 'r', 'a/b c': [1], limit: 2n ** 60n, more: 1 },
    ['/limit maximum', '/a~1b c/0 anyOf', '/more additionalProperties'],
  ],
])('%o has one issue for each faulty field', (input, expected) => {
  const { valid, issues } = validateTestInput({ inputSchema, testing }, input);
  expect(issues.map(({ path, code }) => `${path} ${code}`)).toEqual(expected);
  expect(valid).toBe(expected.length === 0);
});

test.each<[JsonSchema, unknown]>([
  [{ type: ['string', 'null'] }, 1],
  [{ type: 'integer' }, 1.5],
  [{ type: 'string', enum: ['a', 'b'] }, 'c'],
  [{ type: 'string', const: 'a' }, 'c'],
  [{ anyOf: [{ type: 'string' }] }, 1],
  [{ type: 'number', minimum: 2 }, 1],
  [{ type: 'number', maximum: 0 }, 1],
  [{ type: 'string', minLength: 2 }, 'a'],
  [{ type: 'string', maxLength: 0 }, 'a'],
  [{ type: 'array', items: {}, minItems: 2 }, [1]],
  [{ type: 'array', items: {}, maxItems: 0 }, [1]],
  [{ type: 'array', items: { type: 'object', additionalProperties: { type: 'null' } } }, [{ a: 1 }]],
])('the form and the runtime report a fault of %o alike, whatever the field is called', (field, value) => {
  const name = 'é#1 $a/50%';
  const [schema, input] = [{ type: 'object', properties: { [name]: field } } as const, { [name]: value }];
  expect(validateTestInput({ inputSchema: schema }, input).issues).toEqual(
    checkAgainstSchema(schema, JSON.stringify(input)).slice(-1),
  );
});

test('a name that is not valid Unicode is reported like any other', () => {
  const { issues } = validateTestInput({ inputSchema }, { recordId: 'r', 'a/b c': [], 'a\ud800': 1 });
  expect(issues).toMatchObject([{ path: '/a\ufffd', code: 'additionalProperties' }]);
});

test('the form and the runtime agree on every schema of the subset', async () => {
  const name = fc.constantFrom('a', 'b', 'constructor', 'toString');
  const { schema, value } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        {},
        { type: 'integer', minimum: 0 },
        { type: ['string', 'null'], maxLength: 1 },
        { type: 'string', enum: ['a'] },
      ),
      fc.record({ type: fc.constant('array'), items: tie('schema'), minItems: fc.nat(1) }),
      fc.record({ anyOf: fc.array(tie('schema'), { minLength: 1, maxLength: 2 }) }),
      fc.record({
        type: fc.constant('object'),
        properties: fc.dictionary(name, tie('schema')),
        required: fc.uniqueArray(name, { maxLength: 1 }),
        additionalProperties: fc.oneof(fc.boolean(), tie('schema')),
      }),
    ),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, -1, 1, 1.5, 'a', '😀', 'ab'),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(name, tie('value')),
    ),
  }));
  const agree = fc.property(schema, value, (inputSchema, input) => {
    expect(schemaIssues(inputSchema, [])).toEqual([]);
    expect(validateTestInput({ inputSchema }, input).valid).toBe(
      checkAgainstSchema(inputSchema, JSON.stringify(input)).length === 0,
    );
  });
  await fc.assert(agree, { seed: 5, numRuns: 600 });
});

test('both compare every digit of an integer beyond 2^53, and quote the rule as it is', async () => {
  const near = fc
    .tuple(fc.constantFrom(2n ** 53n, -(2n ** 53n), 2n ** 63n, -(2n ** 63n), 10n ** 30n), fc.bigInt(-3n, 3n))
    .map(([base, offset]) => base + offset);
  const exact = fc.property(
    near,
    near,
    fc.array(near, { minLength: 1 }),
    near,
    (minimum, maximum, options, id) => {
      const properties: Record<string, JsonSchema> = {
        low: { type: 'integer', minimum },
        high: { type: 'integer', maximum },
        listed: { type: 'integer', enum: options },
      };
      const [inputSchema, input] = [
        { type: 'object', properties } as const,
        { low: id, high: id, listed: id },
      ];
      const expected = [
        id < minimum && `must be >= ${minimum}`,
        id > maximum && `must be <= ${maximum}`,
        !options.includes(id) && `must be one of [${options}]`,
      ].filter(Boolean);
      const atRuntime = checkAgainstSchema(inputSchema, stringifyJson(input));
      expect(atRuntime.map(({ message }) => message)).toEqual(expected);
      expect(validateTestInput({ inputSchema }, input).issues).toEqual(atRuntime);
    },
  );
  await fc.assert(exact, { seed: 5, numRuns: 400 });
});
