import type { ParameterStyle } from '../../sdk/contracts/http-request.ts';
import { resolve, type Description } from './description.ts';
import { isTrue, listOf, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';
import type { ApiOperation } from './operations.ts';

/** OpenAPI's name for each place, and the request's. */
export const places = { path: 'path', query: 'query', header: 'headers', cookie: 'cookies' } as const;

export interface Parameter {
  name: string;
  in: keyof typeof places;
  required: boolean;
  schema: Node;
  /** Only when it is not the default for its place. */
  style?: ParameterStyle;
}

const STYLES: Record<Parameter['in'], string[]> = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'tabDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
};

/** OpenAPI says to ignore the first two, and the rest belong to the connection. */
const MANAGED_HEADERS =
  /^(accept|content-type|accept-encoding|connection|content-encoding|content-length|expect|host|keep-alive|te|transfer-encoding|upgrade)$/i;

/** How a parameter or form field is written, unless that is the default for its place. */
export function styleOf(node: Node, place: Parameter['in']): ParameterStyle | undefined {
  const [usual] = STYLES[place];
  const style = (STYLES[place].find((name) => name === node.style) ?? usual) as ParameterStyle['style'];
  if (place === 'path' && isTrue(node.allowReserved)) return { style: 'segments' };
  if (style === 'deepObject') return { style, explode: true };
  const explode = node.explode === undefined ? style === 'form' : isTrue(node.explode);
  return style === usual && explode === (style === 'form') ? undefined : { style, explode };
}

function firstExample(description: Description, { example, examples }: Node): unknown {
  const named = Object.values(nodeOf(examples))[0];
  try {
    return example ?? resolve(description, named).value;
  } catch {
    // An example that cannot be found costs the operation nothing.
    return undefined;
  }
}

function toParameter(description: Description, node: Node): Parameter {
  const name = textOf(node.name).trim();
  const place = textOf(node.in).trim().toLowerCase() as Parameter['in'];
  if (!name) throw new Unconvertible('One of its parameters has no name.');
  if (name === '__proto__') throw new Unconvertible('A request cannot have a parameter named "__proto__".');
  if (!Object.hasOwn(places, place)) {
    throw new Unconvertible(`Its parameter "${name}" is not in the path, query, headers or cookies.`);
  }
  const [mediaType, media] = Object.entries(nodeOf(node.content))[0] ?? [];
  const schema = {
    // Files that were converted by hand often keep Swagger's `type` on the parameter.
    allOf: [node.schema ?? nodeOf(media).schema ?? { type: node.type, items: node.items, enum: node.enum }],
    description: node.description,
    deprecated: node.deprecated,
    example: firstExample(description, node),
    // A parameter is sent even if it borrows the schema of a read-only field.
    readOnly: false,
  };
  const style = mediaType?.includes('json') ? { style: 'json' as const } : styleOf(node, place);
  return { name, in: place, required: place === 'path' || isTrue(node.required), schema, style };
}

export function identityOf({ name, in: place }: { name: string; in: string }): string {
  return `${place} ${place === 'header' ? name.toLowerCase() : name}`;
}

interface Route {
  path: string;
  fixedQuery: string;
  /** The name of each query parameter that is written as `name={variable}`, by its variable. */
  queryVariables: Map<string, string>;
  /** The variables whose value may have slashes. */
  spanning: Set<string>;
}

/** How routers write a variable: `{+name}`, `{name+}`, `{*name}`, `{name:pattern}`, `{name=a/*}`. */
const ROUTER_VARIABLE = /\{[+*]{0,2}([\w.-]+)(?:[+*]|[:=](?:[^{}]|\{[^{}]*\})*)?\}/g;
const SPANS_SEGMENTS = /^\{[+*]|^\{[\w.-]+(?:[+*]|:\s*(?:\.[+*]|path)|=.*(?:\/|\*\*).*)\}$/;

/** A path should be only that, but files add a query, or a fragment to tell operations apart. */
export function splitRoute(route: string): Route {
  const spanning = new Set<string>();
  const template = route.includes('{')
    ? route.replace(ROUTER_VARIABLE, (written, name: string) => {
        if (SPANS_SEGMENTS.test(written)) spanning.add(name);
        return `{${name}}`;
      })
    : route.replace(/(?<=\/):([A-Za-z_]\w*)/g, '{$1}');
  const [path = '', query = ''] = template.trim().replace(/#.*/s, '').split('?');
  const pairs = query.split('&');
  const templated = pairs
    .map((pair) => /^([^=]+)=\{([^{}]+)\}$/.exec(pair))
    .filter((match) => match !== null);
  return {
    path: path.replace(/^\/*/, '/'),
    fixedQuery: pairs.filter((pair) => !pair.includes('{')).join('&'),
    queryVariables: new Map(templated.map(([, name, variable]) => [variable!, name!])),
    spanning,
  };
}

/** The parameters of an operation and of its path, with those in the path first. */
export function readParameters(
  description: Description,
  { node, path: route, pathItem }: ApiOperation,
  note: (message: string) => void,
): { parameters: Parameter[]; managed: Parameter[] } {
  const { path, queryVariables, spanning } = splitRoute(route);
  const variables = new Set(Array.from(path.matchAll(/\{([^{}]+)\}/g), (match) => match[1]!));
  const declared = [...listOf(pathItem.parameters), ...listOf(node.parameters)].map((value): Parameter => {
    const parameter = toParameter(description, resolve(description, value));
    const queryName =
      parameter.in === 'path' && !variables.has(parameter.name) && queryVariables.get(parameter.name);
    return queryName ? { ...parameter, in: 'query', name: queryName, style: undefined } : parameter;
  });
  const byIdentity = new Map(declared.map((parameter) => [identityOf(parameter), parameter]));
  const inPath = Array.from(variables, (name): Parameter => {
    const parameter = byIdentity.get(`path ${name}`) ?? {
      name,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    };
    return spanning.has(name) ? { ...parameter, style: { style: 'segments' } } : parameter;
  });
  const managed = declared.filter(({ name, in: place }) => place === 'header' && MANAGED_HEADERS.test(name));
  for (const { name } of managed) note(`The header "${name}" is not an input, because Tenon sets it.`);
  for (const { name, in: place } of declared) {
    if (place === 'path' && !variables.has(name))
      note(`"${name}" is not an input, because the path has no {${name}}.`);
  }
  const others = Array.from(byIdentity.values()).filter(
    (parameter) => parameter.in !== 'path' && !managed.includes(parameter),
  );
  return { parameters: [...inPath, ...others], managed };
}
