import type { HttpRequest, ParameterStyle } from '../../sdk/contracts/http-request.ts';
import { resolve, type Description } from './description.ts';
import { isTrue, nodeOf, textOf, type Node } from './nodes.ts';
import type { ApiOperation } from './operations.ts';
import { styleOf } from './parameters.ts';

type Encoding = NonNullable<HttpRequest['bodyEncoding']>;

export interface Body {
  encoding: Encoding;
  /** Only when the encoding does not imply it. */
  contentType?: string;
  required: boolean;
  schema: Node;
  styles: [string, ParameterStyle][];
}

export interface Reply {
  /** What to ask for. */
  accept?: string;
  /** Of a JSON reply. */
  schema?: unknown;
}

/** Best first. */
const MEDIA_TYPES: [RegExp, Encoding][] = [
  [/^application\/json$/, 'json'],
  [/^[^*]*[/+]json$/, 'json'],
  [/^application\/x-www-form-urlencoded$/, 'form'],
  [/^multipart\/form-data$/, 'multipart'],
  [/^(\*\/\*|application\/\*(\+json)?)$/, 'json'],
  [/^text\/|xml|yaml|json|csv|graphql|sql|script|jwt/, 'text'],
  [/./, 'base64'],
];

function essenceOf(mediaType: string): string {
  return mediaType.split(';')[0]!.trim().toLowerCase();
}

function bestMedia(content: unknown): { type: string; media: Node; encoding: Encoding } | undefined {
  const offered = Object.entries(nodeOf(content));
  for (const [pattern, encoding] of MEDIA_TYPES) {
    const found = offered.find(([type]) => pattern.test(essenceOf(type)));
    if (found) return { type: found[0].trim(), media: nodeOf(found[1]), encoding };
  }
  return undefined;
}

function fieldStyles(media: Node): Body['styles'] {
  return Object.entries(nodeOf(media.encoding)).flatMap(([name, value]): Body['styles'] => {
    const field = nodeOf(value);
    const isJson = field.style === undefined && /json/.test(textOf(field.contentType));
    const style = isJson ? { style: 'json' as const } : styleOf(field, 'query');
    // An object with no style is sent as JSON, so a stated one counts even where it is the default.
    const stated = style ?? (field.style === 'form' ? { style: 'form' as const, explode: true } : undefined);
    return stated ? [[name, stated]] : [];
  });
}

/** `statedType` is from a Content-Type parameter. Where that contradicts the body's own types, servers go by it. */
export function readBody(
  description: Description,
  { node }: ApiOperation,
  statedType?: string,
): Body | undefined {
  const body = resolve(description, node.requestBody);
  const usual = bestMedia(body.content);
  if (!usual) return undefined;
  const isContradicted =
    statedType &&
    !Object.keys(nodeOf(body.content)).some((type) => essenceOf(type) === essenceOf(statedType));
  const best = (isContradicted && bestMedia({ [statedType]: usual.media })) || usual;
  const { type, media } = best;
  const isRange = type.includes('*');
  const isFile = isRange && resolve(description, media.schema).format === 'binary';
  const encoding = isFile ? 'base64' : best.encoding;
  const common = { encoding, required: isTrue(body.required), styles: [] };
  const marks = { isBody: true, sampled: true, readOnly: false, description: body.description };

  if (encoding === 'json') {
    const contentType = isRange || type.toLowerCase() === 'application/json' ? undefined : type;
    return { ...common, contentType, schema: { ...marks, allOf: [media.schema] } };
  }
  if (encoding === 'form' || encoding === 'multipart') {
    return {
      ...common,
      styles: fieldStyles(media),
      schema: { ...marks, allOf: [media.schema, { type: 'object' }] },
    };
  }
  const contentType = isRange ? (encoding === 'text' ? 'text/plain' : 'application/octet-stream') : type;
  const lead =
    encoding === 'text' ? `The body as ${contentType} text.` : `The ${contentType} body, in base64.`;
  const schema = {
    ...marks,
    type: 'string',
    description: `${lead} ${textOf(body.description)}`,
    ...(encoding === 'text' ? { example: media.example } : { format: 'byte' }),
  };
  return { ...common, contentType, schema };
}

export function readReply(description: Description, { node }: ApiOperation): Reply {
  const responses = nodeOf(node.responses);
  const successes = Object.keys(responses).filter((status) => status.startsWith('2'));
  const candidates = (successes.length > 0 ? successes : ['default']).map((status) =>
    bestMedia(resolve(description, responses[status]).content),
  );
  const best = candidates.find(Boolean);
  if (!best) return {};
  return {
    accept: best.type.includes('*') ? undefined : best.type,
    schema: best.encoding === 'json' ? best.media.schema : undefined,
  };
}
