import { looksLikeCredential } from '../../infra/credential-patterns.ts';
import type { JsonSchema } from '../../sdk/contracts/json-schema.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { fittingScalar } from './facets.ts';
import { isTrue, numberOf, textOf } from './nodes.ts';
import { firstSentence, plainText } from './prose.ts';
import type { Shape } from './shape.ts';

/** Where a schema stands. `depth` is 1 for a parameter or a field of the body. */
interface Place {
  shape: Shape;
  depth: number;
  ancestors: Shape[];
  /** An option's siblings may be declared beside the choice, so it must not refuse them. */
  staysOpen?: boolean;
  /** Whether it is an option of a choice, or an item of one. */
  isOption?: boolean;
}

/** More detail for one schema. Steps are taken in order of rank, each only if it still fits. */
interface Step {
  rank: number;
  target: JsonSchema;
  detail(next: Step[]): JsonSchema;
}

export interface FitOptions {
  maxBytes: number;
  /** `input` keeps every parameter and every field of the body, whatever their size. `outline` is names and types. */
  purpose: 'input' | 'outline';
  /** Collects why schemas could not be read. */
  problems?: Set<string>;
}

const ALWAYS = 0;
const MAX_NESTING = 20;
const SHORT_ENUM = 12;
const SHORT_PROSE = 120;
const USEFUL_MAX_LENGTH = 1000;

/** Shallow before deep, and what a request needs before what explains it. */
const rankOf = {
  required: (depth: number) => (depth < 1 ? ALWAYS : depth * 10 - 9),
  optional: (depth: number) => (depth < 1 ? ALWAYS : depth * 10 - 5),
  values: (depth: number) => Math.max(depth, 1) * 10 - 4,
  shortProse: (depth: number) => (depth <= 1 ? 2 : depth * 10 + 6),
  rest: (depth: number) => 1000 + depth,
};

/** What an artifact's schema cannot enforce is said in words. */
function describe(shape: Shape, prose: string, target: JsonSchema): JsonSchema {
  const pattern = textOf(shape.first('pattern'));
  const step = numberOf(shape.first('multipleOf'));
  const { values = [] } = shape.facets;
  const meanings = plainText(shape.first('meanings'), 400);
  const description = [
    isTrue(shape.first('deprecated')) && 'Deprecated.',
    prose,
    values.length > SHORT_ENUM &&
      !target.enum &&
      `One of ${values.length} values, such as ${stringifyJson(values.slice(-2))}.`,
    Number(step) > 1 && `A multiple of ${step}.`,
    meanings && shape.all('enum').length === 1 && `Values: ${meanings}.`,
    pattern && pattern.length <= SHORT_PROSE && !looksLikeCredential(pattern) && `Pattern: ${pattern}`,
  ]
    .filter(Boolean)
    .join(' ');
  return description ? { description } : {};
}

class Fitting {
  readonly #isInput: boolean;
  readonly #problems?: Set<string>;

  constructor({ purpose, problems }: FitOptions) {
    this.#problems = problems;
    this.#isInput = purpose === 'input';
  }

  /** The least that is true of a value. An object starts with no properties, and so accepts any. */
  start(place: Place, next: Step[]): JsonSchema {
    const { shape, ancestors } = place;
    const { types, nullable } = shape.facets;
    if (shape.problem) this.#problems?.add(shape.problem);
    const schema: JsonSchema = {};
    const all = nullable && types.length > 0 ? [...types, 'null' as const] : types;
    if (all.length > 0) schema.type = all.length === 1 ? all[0] : all;
    if (this.#isInput) this.#constrain(schema, place, next);

    const goesOn = ancestors.length < MAX_NESTING && !ancestors.includes(shape);
    const inside = { depth: place.depth, ancestors: [...ancestors, shape], isOption: place.isOption };
    if (types.includes('array'))
      schema.items = goesOn ? this.start({ ...inside, shape: shape.items }, next) : {};
    if (!goesOn) return schema;
    if (types.includes('object')) this.#planProperties(schema, place, next);
    if (shape.choices.length > 0) this.#planChoice(schema, place, next);
    return schema;
  }

  #planChoice(
    target: JsonSchema,
    { shape, depth, ancestors, staysOpen, isOption }: Place,
    next: Step[],
  ): void {
    const inside = {
      depth,
      ancestors: [...ancestors, shape],
      isOption: true,
      staysOpen: staysOpen || shape.properties.size > 0,
    };
    const detail = (steps: Step[]): JsonSchema => {
      const options = shape.choices[0]!.map((option) => this.start({ ...inside, shape: option }, steps));
      return { anyOf: shape.facets.nullable ? [...options, { type: 'null' }] : options };
    };
    // Choices within choices multiply, so only the outermost is sure of its room.
    next.push({ rank: rankOf.required(isOption ? Math.max(depth, 1) : depth), target, detail });
  }

  #constrain(target: JsonSchema, { shape, depth }: Place, next: Step[]): void {
    const { types, nullable, values, bounds } = shape.facets;
    const later = (rank: number, detail: () => JsonSchema): void => void next.push({ rank, target, detail });
    later(rankOf.shortProse(depth), () => describe(shape, firstSentence(shape.prose, SHORT_PROSE), target));
    later(rankOf.rest(depth), () => describe(shape, shape.prose, target));
    if (types.length === 0) return;
    if (shape.first('pattern') || (values?.length ?? 0) > SHORT_ENUM)
      Object.assign(target, describe(shape, '', target));

    const { maxLength, ...otherBounds } = bounds;
    const isNoise = maxLength !== undefined && maxLength > USEFUL_MAX_LENGTH;
    Object.assign(target, isNoise ? otherBounds : bounds);
    if (isNoise) later(rankOf.rest(depth), () => ({ maxLength }));
    const format = plainText(shape.first('format'), 40);
    if (format) target.format = format;
    const usual = fittingScalar(shape.facets, shape.first('default'));
    if (usual !== undefined) target.default = usual;
    if (!values) return;
    const allowed = nullable ? [...values, null] : values;
    if (values.length <= SHORT_ENUM) target.enum = allowed;
    else later(rankOf.values(depth), () => ({ enum: allowed }));
  }

  #planProperties(target: JsonSchema, place: Place, next: Step[]): void {
    const { shape, depth } = place;
    const required = new Set(this.#isInput ? shape.required : []);
    const ancestors = [...place.ancestors, shape];
    const write = (wanted: (name: string) => boolean, steps: Step[]): JsonSchema => {
      const visible = Array.from(shape.properties).filter(([name, field]) => !field.isHidden && wanted(name));
      const entries = visible.map(([name, field]) => {
        const isBody = this.#isInput && ancestors.length === 1 && field.first('isBody') === true;
        const written =
          target.properties && Object.hasOwn(target.properties, name) && target.properties[name];
        return [
          name,
          written || this.start({ shape: field, depth: isBody ? 0 : depth + 1, ancestors }, steps),
        ];
      });
      return entries.length > 0 || this.#isInput ? { properties: Object.fromEntries(entries) } : {};
    };
    const others = (steps: Step[]): JsonSchema => {
      const rest = this.#isInput && !place.staysOpen ? shape.others : undefined;
      if (rest === undefined) return {};
      return {
        additionalProperties: rest && this.start({ shape: rest, depth: depth + 1, ancestors }, steps),
      };
    };

    if (required.size > 0) {
      target.required = [...required];
      next.push({
        rank: rankOf.required(depth),
        target,
        detail: (steps) => write((name) => required.has(name), steps),
      });
    }
    const rank = rankOf.optional(this.#isInput ? depth : depth + 1);
    next.push({ rank, target, detail: (steps) => ({ ...write(() => true, steps), ...others(steps) }) });
  }
}

function sizeOf(value: unknown): number {
  return Buffer.byteLength(stringifyJson(value));
}

function growth(target: JsonSchema, detail: JsonSchema): number {
  let bytes = 0;
  for (const [keyword, value] of Object.entries(detail)) {
    const before = target[keyword as keyof JsonSchema];
    bytes += sizeOf(value) + (before === undefined ? keyword.length + 4 : -sizeOf(before));
  }
  return bytes;
}

/**
 * A schema in the subset that artifacts use, as detailed as the room allows. Leaving detail out only ever
 * widens it, so every value that the API takes can still be sent.
 */
export function fitSchema(shape: Shape, options: FitOptions): JsonSchema {
  const queues = new Map<number, Step[]>();
  const enqueue = (steps: Step[]): void => {
    for (const step of steps) {
      if (!queues.get(step.rank)?.push(step)) queues.set(step.rank, [step]);
    }
  };
  const firstSteps: Step[] = [];
  const schema = new Fitting(options).start({ shape, depth: 0, ancestors: [] }, firstSteps);
  enqueue(firstSteps);

  let room = options.maxBytes - sizeOf(schema);
  while (queues.size > 0) {
    const rank = Math.min(...queues.keys());
    const steps = queues.get(rank)!;
    queues.delete(rank);
    for (const { target, detail } of steps) {
      if (rank !== ALWAYS && room <= 0) return schema;
      const next: Step[] = [];
      const addition = detail(next);
      const bytes = growth(target, addition);
      if (rank !== ALWAYS && bytes > room) continue;
      Object.assign(target, addition);
      room -= bytes;
      enqueue(next);
    }
  }
  return schema;
}
