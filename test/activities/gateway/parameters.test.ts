import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  expand,
  expandPath,
  joinPairs,
  percentEncode,
  toPairs,
} from '../../../activities/gateway/parameters.ts';

const values = ['a b', ['x', 'y,z'], { R: 1, G: true }];

test.each([
  [undefined, undefined, 'a%20b', 'x,y%2Cz', 'R,1,G,true'],
  ['simple', true, 'a%20b', 'x,y%2Cz', 'R=1,G=true'],
  ['label', false, '.a%20b', '.x,y%2Cz', '.R,1,G,true'],
  ['label', true, '.a%20b', '.x.y%2Cz', '.R=1.G=true'],
  ['matrix', false, ';c=a%20b', ';c=x,y%2Cz', ';c=R,1,G,true'],
  ['matrix', true, ';c=a%20b', ';c=x;c=y%2Cz', ';R=1;G=true'],
])('a path value in style %s, explode %s', (style, explode, ...expected) => {
  expect(values.map((value) => expand('c', value, { style, explode }, percentEncode))).toEqual(expected);
});

test.each([
  [undefined, undefined, 'c=a%20b', 'c=x&c=y%2Cz', 'R=1&G=true'],
  ['form', false, 'c=a%20b', 'c=x,y%2Cz', 'c=R,1,G,true'],
  ['spaceDelimited', undefined, 'c=a%20b', 'c=x%20y%2Cz', 'c=R%201%20G%20true'],
  ['pipeDelimited', undefined, 'c=a%20b', 'c=x%7Cy%2Cz', 'c=R%7C1%7CG%7Ctrue'],
  ['pipeDelimited', true, 'c=a%20b', 'c=x&c=y%2Cz', 'R=1&G=true'],
  ['tabDelimited', undefined, 'c=a%20b', 'c=x%09y%2Cz', 'c=R%091%09G%09true'],
  ['deepObject', true, 'c=a%20b', 'c%5B%5D=x&c%5B%5D=y%2Cz', 'c%5BR%5D=1&c%5BG%5D=true'],
  [
    'json',
    undefined,
    'c=%22a%20b%22',
    'c=%5B%22x%22%2C%22y%2Cz%22%5D',
    'c=%7B%22R%22%3A1%2C%22G%22%3Atrue%7D',
  ],
])('a query value in style %s, explode %s', (style, explode, ...expected) => {
  expect(values.map((value) => joinPairs(toPairs('c', value, { style, explode }, percentEncode)))).toEqual(
    expected,
  );
});

test('empty text, zero and false are sent; an empty list is not', () => {
  const written = ['', 0, false, []].map((value) => joinPairs(toPairs('c', value, undefined, percentEncode)));
  expect(written).toEqual(['c=', 'c=0', 'c=false', '']);
});

test('a path value stays in its own segment, or is refused', async () => {
  const texts = fc
    .array(fc.constantFrom('.', '..', '/', '\\', '%2e', '?', '#', 'a', '{id}'))
    .map((parts) => parts.join(''));
  const property = fc.property(texts, (id) => {
    const fill = () =>
      new URL(expandPath('/items/{id}/notes', { id }, undefined), 'https://api.example.test');
    const climbs = id === '' || id.split(/[/\\]/).some((part) => /^\.\.?$/.test(part));
    let outcome;
    try {
      outcome = fill().pathname.split('/').map(decodeURIComponent);
    } catch (error) {
      outcome = error.code;
    }
    expect(outcome).toEqual(climbs ? 'HTTP_REQUEST_INVALID' : ['', 'items', id, 'notes']);
  });
  await fc.assert(property, { seed: 6, numRuns: 300 });
});

test('a path value in the style "segments" keeps its slashes, and still cannot climb', () => {
  const fill = (name) => expandPath('/v1/{name}:get', { name }, { name: { style: 'segments' } });
  expect(fill('shelves/a b?')).toBe('/v1/shelves/a%20b%3F:get');
  expect(() => fill('a/../..')).toThrow('".."');
});
