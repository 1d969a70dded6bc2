import { looksLikeCredential } from '../../infra/credential-patterns.ts';
import type { Resource } from '../../sdk/contracts/artifact.ts';
import type { JsonSchema } from '../../sdk/contracts/json-schema.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { toPointer } from '../../sdk/contracts/pointer.ts';
import { validateTestInput } from '../../sdk/contracts/test-input.ts';
import type { Description } from './description.ts';
import { exampleOf } from './example.ts';
import { fitSchema } from './fit.ts';
import { readBody, readReply, type Body } from './media.ts';
import { isTrue, Unconvertible } from './nodes.ts';
import { isRead, type ApiOperation } from './operations.ts';
import { readParameters, type Parameter } from './parameters.ts';
import { claimName, firstSentence, plainText } from './prose.ts';
import { repeatsBearerToken, usesBearerToken, type Requirement, type Security } from './security.ts';
import { ShapeReader, type Direction, type Shape } from './shape.ts';

export interface Input extends Parameter {
  /** Its name in the tool's input. */
  property: string;
}

/** One operation as a resource, with what its code needs to know. */
export interface Tool {
  operation: ApiOperation;
  resource: Resource;
  inputs: Input[];
  body?: Body;
  /** Those that every request has. */
  headers: Record<string, string>;
  ways: Requirement[];
  notes: string[];
}

const METHODS = new Set(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']);

/** With a name, a description and test guidance, these keep a tool within 8 KB. */
const INPUT_BYTES = 6000;
const OUTPUT_BYTES = 800;
const DESCRIPTION_LENGTH = 600;

/** A name that stands in two places goes to the first, and the other gets its place as a suffix. */
function nameInputs(parameters: Parameter[], hasBody: boolean): Input[] {
  // Reading an absent property with one of Object's names would find the inherited one.
  const used = new Set([...(hasBody ? ['body'] : []), ...Object.getOwnPropertyNames(Object.prototype)]);
  const taken = new Set([...used, ...parameters.map(({ name }) => name)]);
  return parameters.map((parameter) => {
    const { name, in: place } = parameter;
    const property = used.has(name) ? claimName(taken, `${name}_${place}`) : name;
    used.add(name);
    return { ...parameter, property };
  });
}

export function titleOf({ node, method, path }: ApiOperation): string {
  return (
    plainText(node.summary, 200) ||
    firstSentence(plainText(node.description, 400), 120) ||
    plainText(`${method} ${path}`, 200)
  );
}

function describe(operation: ApiOperation): string {
  const { node } = operation;
  const [summary, details] = [plainText(node.summary, 200), plainText(node.description, DESCRIPTION_LENGTH)];
  const lead =
    summary && !details.startsWith(summary.replace(/\.$/, '')) ? summary.replace(/(?<![.!?…])$/, '.') : '';
  const text = [lead, details].filter(Boolean).join(' ') || titleOf(operation);
  return isTrue(node.deprecated) ? `Deprecated. ${text}` : text;
}

function guidance(
  operation: ApiOperation,
  inputs: Input[],
  shape: Shape,
  inputSchema: JsonSchema,
): Resource['testing'] {
  const route = plainText(`${operation.method} ${operation.path}`, 500);
  const change = operation.method === 'DELETE' ? 'deletes' : 'may create or change';
  const userInputs = inputs
    .filter(({ in: place, property }) => place === 'path' && !shape.properties.get(property)!.facets.values)
    .map(({ property }) => ({
      path: toPointer([property]),
      instructions: `Use a real ${plainText(property, 200)} from your test account.`,
    }));
  const exampleInput = exampleOf(shape);
  // A schema that contradicts itself has no example, and a wrong one would have the whole artifact refused.
  const isValid = exampleInput !== undefined && validateTestInput({ inputSchema }, exampleInput).valid;
  return {
    ...(isValid && { exampleInput }),
    ...(userInputs.length > 0 && { userInputs }),
    effects: isRead(operation) ? `Only reads: ${route}.` : `Sends ${route}, which ${change} real data.`,
  };
}

function credentialNote(name: string): string {
  return `"${name}" is not an input, because it is a credential.`;
}

function fitInput(shape: Shape, notes: string[]): JsonSchema {
  const unreadable = shape.properties.values().find(({ problem }) => problem);
  if (unreadable) throw new Unconvertible(unreadable.problem);
  const problems = new Set<string>();
  const schema = fitSchema(shape, { maxBytes: INPUT_BYTES, purpose: 'input', problems });
  for (const problem of problems)
    notes.push(`A field takes any value, because its schema cannot be read. ${problem}`);
  return schema;
}

/** `stated` has the values that the file lists for each header. */
function fixedHeaders(
  stated: Map<string, string[]>,
  replyType?: string,
  body?: Body,
): Record<string, string> {
  const [statedAccept] = stated.get('accept') ?? [];
  const headers = {
    // A JSON type that is stated as a parameter usually selects the version of the API.
    accept: statedAccept?.includes('json') ? statedAccept : (replyType ?? statedAccept),
    'accept-encoding': stated.get('accept-encoding')?.find((name) => name === 'gzip' || name === 'identity'),
    'content-type': body?.contentType,
  };
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

/** Converts the operations of one description, sharing what it has read of their schemas. */
export class ToolReader {
  readonly #description: Description;
  readonly #security: Security;
  readonly #outlines = new Map<Shape, JsonSchema>();
  readonly #shapes: Record<Direction, ShapeReader>;

  constructor(description: Description, security: Security) {
    this.#description = description;
    this.#security = security;
    this.#shapes = {
      request: new ShapeReader(description, 'request'),
      multipart: new ShapeReader(description, 'multipart'),
      reply: new ShapeReader(description, 'reply'),
    };
  }

  /** Throws `Unconvertible`. */
  read(operation: ApiOperation): Tool {
    if (operation.problem) throw new Unconvertible(operation.problem);
    if (!METHODS.has(operation.method))
      throw new Unconvertible(`Tools cannot send ${operation.method} requests.`);
    const notes: string[] = [];
    const { parameters, managed } = readParameters(this.#description, operation, (message) =>
      notes.push(message),
    );
    const { ways, inputs: open } = this.#security.usable(operation, parameters);
    for (const { name } of parameters.filter((parameter) => !open.includes(parameter))) {
      notes.push(credentialNote(name));
    }
    const stated = this.#statedValues(managed);
    const whole = this.#body(operation, notes, stated.get('content-type')?.[0]);
    const body = whole && usesBearerToken(ways) ? this.#withoutToken(whole, notes) : whole;
    const inputs = nameInputs(open, body !== undefined);
    const shape = this.#inputShape(inputs, body);
    const inputSchema = fitInput(shape, notes);
    const { accept, outputSchema } = this.#output(operation, notes);
    const resource: Resource = {
      key: operation.id,
      type: 'tool',
      name: titleOf(operation),
      description: describe(operation),
      inputSchema,
      outputSchema,
      readOnly: isRead(operation),
      testing: guidance(operation, inputs, shape, inputSchema),
    };
    if (looksLikeCredential(stringifyJson([operation.path, resource]))) {
      throw new Unconvertible('Its path or one of its names looks like a credential.');
    }
    return { operation, resource, inputs, body, headers: fixedHeaders(stated, accept, body), ways, notes };
  }

  /** The values that a file lists for headers which Tenon sets, each one's default first. */
  #statedValues(managed: Parameter[]): Map<string, string[]> {
    const entries = managed.map(({ name, schema }) => {
      const shape = this.#shapes.request.read([schema]);
      const values = [shape.first('default'), ...(shape.facets.values ?? [])];
      return [name.toLowerCase(), values.filter((value) => typeof value === 'string')] as const;
    });
    return new Map(entries);
  }

  #body(operation: ApiOperation, notes: string[], statedType?: string): Body | undefined {
    const body = readBody(this.#description, operation, statedType);
    if (!body || !isRead(operation)) return body;
    const shape = this.#shapes.request.read([body.schema]);
    if (shape.properties.size === 0 && shape.others === false) return undefined;
    if (body.required)
      throw new Unconvertible(`It needs a body, which a ${operation.method} request cannot have.`);
    notes.push(`The optional body is not an input, because a ${operation.method} request cannot have one.`);
    return undefined;
  }

  #withoutToken(body: Body, notes: string[]): Body {
    const fields = this.#shapes.request.read([body.schema]).properties;
    const name = fields.keys().find((key) => repeatsBearerToken(key, fields.get(key)!.first('description')));
    if (!name) return body;
    notes.push(credentialNote(name));
    return { ...body, schema: { ...body.schema, properties: { [name]: { readOnly: true } } } };
  }

  #inputShape(inputs: Input[], body?: Body): Shape {
    const fields = body ? [...inputs, { ...body, property: 'body' }] : inputs;
    const schema = {
      type: 'object',
      properties: Object.fromEntries(fields.map((field) => [field.property, field.schema])),
      required: fields.filter((field) => field.required).map((field) => field.property),
      additionalProperties: false,
    };
    return this.#shapes[body?.encoding === 'multipart' ? 'multipart' : 'request'].read([schema]);
  }

  /** Replies stray from their descriptions, and a call that worked must not fail for that. So any reply fits. */
  #output(operation: ApiOperation, notes: string[]): { accept?: string; outputSchema: JsonSchema } {
    try {
      const { accept, schema } = readReply(this.#description, operation);
      const shape = this.#shapes.reply.read([schema]);
      if (shape.problem) throw new Unconvertible(shape.problem);
      const usual =
        this.#outlines.get(shape) ?? fitSchema(shape, { maxBytes: OUTPUT_BYTES, purpose: 'outline' });
      this.#outlines.set(shape, usual);
      return { accept, outputSchema: usual.type ? { anyOf: [usual, {}] } : {} };
    } catch (error) {
      if (!(error instanceof Unconvertible)) throw error;
      notes.push(`The reply is not described. ${error.message}`);
      return { outputSchema: {} };
    }
  }
}
