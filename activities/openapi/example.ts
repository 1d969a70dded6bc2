import RandExp from 'randexp';
import type { Json } from '../../sdk/contracts/json.ts';
import { fittingScalar, type Bounds } from './facets.ts';
import { isNode, isTrue, listOf, numberOf, textOf } from './nodes.ts';
import type { Shape } from './shape.ts';

const MAX_VALUES = 300;
const MAX_DEPTH = 16;
const MAX_LENGTH = 1000;

const byFormat = new Map([
  ['date', '2025-01-15'],
  ['date-time', '2025-01-15T09:30:00Z'],
  ['time', '09:30:00Z'],
  ['duration', 'PT1H'],
  ['email', 'name@example.com'],
  ['hostname', 'example.com'],
  ['ipv4', '192.0.2.1'],
  ['ipv6', '2001:db8::1'],
  ['uri', 'https://example.com/'],
  ['url', 'https://example.com/'],
  ['uuid', '00000000-0000-4000-8000-000000000000'],
  ['byte', 'ZXhhbXBsZQ=='],
  ['decimal', '1'],
]);

/** An upper bound on how long a pattern's match can be forced to be. */
function longestRepeat(pattern: string): number {
  const counts = Array.from(pattern.matchAll(/(\)?)\{(\d+)/g), ([, group, count]) => ({
    group,
    count: Number(count),
  }));
  const ofGroups = counts.reduce(
    (product, { group, count }) => (group ? product * Math.max(count, 1) : product),
    1,
  );
  return ofGroups * Math.max(1, ...counts.filter(({ group }) => !group).map(({ count }) => count));
}

/** Short texts that match a pattern. The pattern is never run, because one from a file may take for ever. */
function* matchesOf(pattern: string, minLength: number): Generator<string> {
  if (!pattern || pattern.length > MAX_LENGTH || longestRepeat(pattern) > MAX_LENGTH) return;
  // Each attempt is how much longer than needed a match is, and which of its choices it takes.
  for (const [extra, choice] of [
    [0, 0],
    [1, 0],
    [minLength, 0],
    [0, 1],
    [0, 2],
    [0, 3],
  ] as const) {
    try {
      const generator = new RandExp(pattern);
      let spare = Math.min(extra, MAX_LENGTH);
      generator.defaultRange.subtract(32, 47);
      generator.max = MAX_LENGTH;
      generator.randInt = (from, to) => {
        // Only an open-ended repetition offers this wide a range.
        if (to - from < MAX_LENGTH) return Math.min(from + choice, to);
        const taken = spare;
        spare = 0;
        return from + taken;
      };
      yield generator.gen();
    } catch {
      return;
    }
  }
}

function* strings(shape: Shape): Generator<string | undefined> {
  const { minLength = 1, maxLength = MAX_LENGTH } = shape.facets.bounds;
  yield byFormat.get(textOf(shape.first('format')));
  yield* matchesOf(textOf(shape.first('pattern')), minLength);
  for (const word of ['example', 'second', 'third'])
    yield word.padEnd(Math.min(minLength, MAX_LENGTH), '0').slice(0, maxLength);
}

function numbers(shape: Shape, { minimum, maximum }: Bounds): unknown[] {
  const step = Number(numberOf(shape.first('multipleOf')) ?? 1);
  const above = (Math.floor(Number(minimum ?? 0) / step) + 1) * step;
  const middle = (Number(minimum) + Number(maximum)) / 2;
  const isEndpoint = above === maximum && shape.first('exclusiveMaximum') !== undefined;
  return [isEndpoint ? middle : above, above + step, above + 2 * step, middle, minimum, maximum].filter(
    (value) => !Number.isNaN(value),
  );
}

function* candidates(shape: Shape): Generator<unknown> {
  const { types, values, bounds } = shape.facets;
  yield* shape.all('example');
  yield* shape.all('examples').flatMap(listOf);
  yield* shape.all('default');
  if (values) yield* values;
  else if (types[0] === 'boolean') yield false;
  else if (types[0] === 'integer' || types[0] === 'number') yield* numbers(shape, bounds);
  else yield* strings(shape);
}

/** As many different values as are wanted, or as can be found. */
function scalars(shape: Shape, count: number): Json[] {
  const found = new Set<Json>();
  for (const candidate of candidates(shape)) {
    const value = fittingScalar(shape.facets, candidate);
    if (value !== undefined && value !== '') found.add(value);
    if (found.size === count) break;
  }
  return [...found];
}

class Sampler {
  #valuesLeft = MAX_VALUES;

  /** `beside` has the properties that are declared next to the choice that this shape is an option of. */
  value(shape: Shape, depth: number, beside?: Shape): Json | undefined {
    if (--this.#valuesLeft < 0 || depth > MAX_DEPTH) return undefined;
    const { types, values } = shape.facets;
    if (types[0] === 'null') return null;
    if (shape.choices.length > 0 && !values) return this.#chosen(shape, depth);
    if (types[0] === 'object' && !values) return this.#object(shape, depth, beside);
    if (types[0] === 'array' && !values) return this.#array(shape, depth);
    return scalars(shape, 1)[0] ?? values?.[0];
  }

  #chosen(shape: Shape, depth: number): Json | undefined {
    let merged = shape.facets.types[0] === 'object' ? this.#object(shape, depth) : null;
    for (const options of shape.choices) {
      const samples = options.values().map((option) => this.value(option, depth + 1, shape));
      const sample = samples.find((value) => value !== undefined);
      if (merged === undefined || sample === undefined) return undefined;
      merged = isNode(merged) && isNode(sample) ? { ...merged, ...sample } : sample;
    }
    return merged;
  }

  #object(shape: Shape, depth: number, beside?: Shape): Json | undefined {
    const visible = Array.from(shape.properties).filter(([, field]) => !field.isHidden);
    const names = new Set(shape.required);
    const least = Number(numberOf(shape.first('minProperties')) ?? 0);
    for (const [name, field] of visible) {
      // A field with one value is what tells an option from its siblings.
      const isTag = beside !== undefined && field.facets.values?.length === 1;
      if (isTag || names.size < least || isTrue(field.first('sampled'))) names.add(name);
    }
    const entries: [string, Json][] = [];
    for (const name of names) {
      const field = shape.properties.get(name) ?? beside?.properties.get(name) ?? shape.others;
      if (field === false) return undefined;
      const value = field ? this.value(field, depth + 1) : 'example';
      if (value === undefined) return undefined;
      entries.push([name, value]);
    }
    // A form or a query cannot write an empty object, so one that is required would go missing.
    const mustShow =
      entries.length === 0 && depth > 0 && !shape.first('isBody') && shape.choices.length === 0;
    for (const [name, field] of mustShow ? visible : []) {
      const value = this.value(field, depth + 1);
      if (value !== undefined) return { [name]: value };
    }
    return Object.fromEntries(entries);
  }

  #array(shape: Shape, depth: number): Json | undefined {
    const { minItems = 0 } = shape.facets.bounds;
    // Deep down an empty list is what ends a recursive schema.
    const item = minItems > 0 || depth < 5 ? this.value(shape.items, depth + 1) : undefined;
    if (item === undefined || minItems > MAX_VALUES) return minItems === 0 ? [] : undefined;
    this.#valuesLeft -= minItems;
    if (minItems > 1 && typeof item !== 'object' && isTrue(shape.first('uniqueItems')))
      return scalars(shape.items, minItems);
    return Array.from({ length: Math.max(minItems, 1) }, () => item);
  }
}

/** The smallest valid value, from the file's own examples where they fit. Undefined if there is none. */
export function exampleOf(shape: Shape): Json | undefined {
  return new Sampler().value(shape, 0);
}
