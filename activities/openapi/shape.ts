import type { Description } from './description.ts';
import { facetsOf, type Facets } from './facets.ts';
import { isNode, isTrue, listOf, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';
import { plainText } from './prose.ts';
import { discriminatorPart, splitSchemas, type SchemaParts } from './schema-parts.ts';

/** Requests leave out read-only fields and replies write-only ones. In `multipart`, a binary string is a file. */
export type Direction = 'request' | 'multipart' | 'reply';

const MAX_PROSE = 600;

const FILE_PART: Node = {
  type: 'object',
  properties: {
    filename: { type: 'string', example: 'example.txt' },
    contentType: { type: 'string' },
    text: { type: 'string', description: 'The content, if it is text.', example: 'example', sampled: true },
    base64: { type: 'string', description: 'The content, if it is not text.' },
  },
  required: ['filename'],
  additionalProperties: false,
};

function isBinary({ type, format, contentEncoding, contentMediaType }: Node): boolean {
  if (format === 'binary' || type === 'file' || contentEncoding === 'binary') return true;
  return !contentEncoding && !!contentMediaType && !/json/.test(textOf(contentMediaType));
}

/** One schema with its references and `allOf` merged. What is inside it is read on demand, so cycles cost nothing. */
export class Shape {
  readonly facets: Facets;
  readonly #reader: ShapeReader;
  readonly #split: SchemaParts;
  readonly #decided: Node[];
  #properties?: Map<string, Shape>;
  #choices?: Shape[][];
  #prose?: string;

  constructor(reader: ShapeReader, split: SchemaParts, decided: Node[]) {
    this.#reader = reader;
    this.#split = split;
    this.#decided = decided;
    this.facets = facetsOf(split.parts, split.nullable);
  }

  /** A keyword's values, the outermost schema's first. */
  all(keyword: string): unknown[] {
    return this.#split.parts.map((part) => part[keyword]).filter((value) => value !== undefined);
  }

  first(keyword: string): unknown {
    for (const part of this.#split.parts) if (part[keyword] !== undefined) return part[keyword];
    return undefined;
  }

  get problem(): string | undefined {
    return this.#split.problem;
  }

  get prose(): string {
    return (this.#prose ??= this.#reader.proseOf(textOf(this.first('description'))));
  }

  /** Whether the field does not travel in this direction. */
  get isHidden(): boolean {
    return isTrue(this.first(this.#reader.direction === 'reply' ? 'writeOnly' : 'readOnly'));
  }

  /** Hidden ones included. */
  get properties(): Map<string, Shape> {
    if (this.#properties) return this.#properties;
    const declared = this.all('properties').flatMap((properties) => Object.entries(nodeOf(properties)));
    const byName = Map.groupBy(declared, ([name]) => name);
    const shapes = Array.from(byName, ([name, entries]) => {
      return [name, this.#reader.read(entries.map(([, schema]) => schema))] as const;
    });
    return (this.#properties = new Map(shapes));
  }

  get required(): string[] {
    const names = this.all('required').flatMap(listOf).map(textOf);
    return [...new Set(names)].filter((name) => !this.properties.get(name)?.isHidden);
  }

  get items(): Shape {
    // A tuple's items differ by position, which an artifact cannot say.
    return this.#reader.read(this.first('prefixItems') ? [] : this.all('items'));
  }

  /** What undeclared properties may be: a shape, `false` for none, or undefined for anything. */
  get others(): Shape | false | undefined {
    if (this.first('patternProperties') || this.#split.choices.length > 0) return undefined;
    const stated = this.all('additionalProperties');
    if (stated.includes(false)) return false;
    return stated.some(isNode) ? this.#reader.read(stated) : undefined;
  }

  /** The options of each `oneOf` and `anyOf`. */
  get choices(): Shape[][] {
    const inherited = { type: this.facets.types };
    return (this.#choices ??= this.#split.choices.map((choice) =>
      choice.options.map((option) =>
        this.#reader.read(
          [option, inherited, discriminatorPart(choice, option)],
          [...this.#decided, choice.holder],
        ),
      ),
    ));
  }
}

/** Reads the schemas of one description. The same schema gives the same shape, which is how cycles are seen. */
export class ShapeReader {
  readonly direction: Direction;
  readonly #description: Description;
  readonly #known = new Map<Node, Shape>();
  readonly #prose = new Map<string, string>();

  constructor(description: Description, direction: Direction) {
    this.#description = description;
    this.direction = direction;
  }

  /** Large files repeat the same few sentences thousands of times. */
  proseOf(text: string): string {
    if (!this.#prose.has(text)) this.#prose.set(text, plainText(text, MAX_PROSE));
    return this.#prose.get(text)!;
  }

  read(schemas: unknown[], decided: Node[] = []): Shape {
    const split = this.#split(schemas, decided);
    const { parts } = split;
    if (this.direction === 'multipart' && parts.some(isBinary)) {
      const description = parts.find((part) => part.description)?.description ?? 'A file.';
      return new Shape(this, { parts: [{ description }, FILE_PART], choices: [], nullable: false }, []);
    }
    // A single schema decides all of its parts, and the first of them stands for it.
    const identity = schemas.length === 1 && decided.length === 0 ? parts[0] : undefined;
    const shape = (identity && this.#known.get(identity)) ?? new Shape(this, split, decided);
    if (identity) this.#known.set(identity, shape);
    return shape;
  }

  /** A schema that cannot be found stands for any value, so that one bad field does not cost its whole operation. */
  #split(schemas: unknown[], decided: Node[]): SchemaParts {
    try {
      return splitSchemas(this.#description, schemas, decided);
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      return { parts: [], choices: [], nullable: false, problem: error.message };
    }
  }
}
