import { expect, test } from 'vitest';
import { listChanges } from '../../../widget/builder/detail/changes.ts';
import { kindOf, readNumber, toLabel } from '../../../widget/builder/testing/field-values.ts';
import { artifactOf, resourceOf } from '../../support/tools.ts';

test.each([
  [' 42 ', 42],
  ['007', 7],
  ['+3', 3],
  ['.5', 0.5],
  ['1.', 1],
  ['-2e3', -2000],
  ['9007199254740993', 9007199254740993n],
  ['', undefined],
  ['1,5', '1,5'],
  ['0x10', '0x10'],
  ['1e999', '1e999'],
  ['-', '-'],
])('a number field reads %j without guessing', (typed, value) => {
  expect(readNumber(typed)).toBe(value);
});

test.each([
  ['customerId', 'Customer ID'],
  ['page_size', 'Page size'],
  ['X-Api-Version', 'X API version'],
  ['imageURLs', 'Image URLs'],
  ['_', '_'],
])('the property %s is labelled %s', (name, label) => {
  expect(toLabel(name)).toBe(label);
});

test.each([
  [{ type: ['string', 'null'] }, 'text'],
  [{ type: ['boolean', 'null'] }, 'choice'],
  [{ type: 'integer', const: 0 }, 'choice'],
  [{ type: ['string', 'number'] }, 'json'],
  [{ type: 'object' }, 'json'],
  [{ type: 'object', additionalProperties: false }, 'object'],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 'variants'],
  [{}, 'json'],
])('the schema %j gets a field of kind %s', (schema, kind) => {
  expect(kindOf(schema)).toBe(kind);
});

test('a comparison names tools, hosts and values, and ignores their order', () => {
  const setupSchema = [{ key: 'region', label: 'Region', type: 'string', required: true }];
  const resources = ['kept', 'edited', 'dropped'].map((key) => resourceOf(key));
  const before = { artifact: artifactOf({ setupSchema, resources }), config: { region: 'eu' } };
  const artifact = artifactOf({
    setupSchema,
    resources: [resourceOf('edited', { readOnly: true }), resourceOf('kept')],
    network: { allowedHosts: ['new.example.test', ...before.artifact.network.allowedHosts] },
  });
  expect(listChanges(before, before)).toEqual([]);
  expect(listChanges(before, { artifact, config: { region: 'us' } })).toEqual([
    { kind: 'Changed', text: 'The tool “edited”' },
    { kind: 'Added', text: 'Access to new.example.test' },
    { kind: 'Changed', text: 'The value of “Region”, from “eu” to “us”' },
    { kind: 'Removed', text: 'The tool “dropped”' },
  ]);
});
