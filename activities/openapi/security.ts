import type { AuthOptions } from '../../sdk/contracts/operations/openapi.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { resolve, type Description } from './description.ts';
import { listOf, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';
import type { ApiOperation } from './operations.ts';
import { identityOf, type Parameter } from './parameters.ts';

export type SchemeKind =
  | 'bearer'
  | 'apiKey'
  | 'sigv4'
  | 'clientCredentials'
  | 'basic'
  | 'authorizationCode'
  | 'token';

/** Least work for the person who sets it up first. */
const PREFERENCE: SchemeKind[] = [
  'bearer',
  'apiKey',
  'sigv4',
  'clientCredentials',
  'basic',
  'authorizationCode',
  'token',
];

export interface Scheme {
  name: string;
  node: Node;
  /** Undefined when Tenon cannot sign in this way. */
  kind?: SchemeKind;
}

/** One way to sign in: each scheme that it needs, with its scopes. Empty when none is needed. */
export type Requirement = Map<Scheme, string[]>;

/** Parameters that are plainly credentials, in files that declare no scheme for them. */
const CREDENTIAL_NAME = /^(authorization|(x[-_])?(api[-_]?(key|token)|auth[-_]?token))$/i;

function oauthKind(flows: Node, { flow, per }: AuthOptions): SchemeKind {
  if (flow === 'token' || flow === 'delegated') return 'token';
  const runnable = (['clientCredentials', 'authorizationCode'] as const).filter(
    (name) => nodeOf(flows[name]).tokenUrl,
  );
  const scopeCount = (name: string): number => Object.keys(nodeOf(nodeOf(flows[name]).scopes)).length;
  // Where both are offered, a client on its own is often allowed only a few of the scopes.
  const [widest] = runnable.toSorted((left, right) => scopeCount(right) - scopeCount(left));
  return runnable.find((name) => name === (flow ?? (per && 'authorizationCode'))) ?? widest ?? 'token';
}

function kindOf(node: Node, options: AuthOptions): SchemeKind | undefined {
  const [type, scheme] = [node.type, node.scheme].map((value) => textOf(value).toLowerCase());
  if (textOf(node['x-amazon-apigateway-authtype']).toLowerCase() === 'awssigv4') return 'sigv4';
  if (type === 'apikey')
    return node.name && /^(header|query|cookie)$/i.test(textOf(node.in)) ? 'apiKey' : undefined;
  if (type === 'http' && scheme === 'token') return 'bearer';
  if (type === 'http') return scheme === 'basic' || scheme === 'bearer' ? scheme : undefined;
  if (type === 'oauth2') return oauthKind(nodeOf(node.flows), options);
  return type === 'openidconnect' ? 'token' : undefined;
}

export function usesBearerToken(ways: Requirement[]): boolean {
  const kinds: (SchemeKind | undefined)[] = ['bearer', 'token', 'clientCredentials', 'authorizationCode'];
  return ways.some((way) => way.keys().some(({ kind }) => kinds.includes(kind)));
}

/** Some files list, as a field, the token that the Authorization header already carries. */
export function repeatsBearerToken(name: string, description: unknown): boolean {
  return (
    /^(access_|oauth_)?token$/i.test(name) &&
    /^(authentication|OAuth[ \d.]*(access)?) ?token\b/i.test(textOf(description))
  );
}

export function placeOf({ node }: Scheme): { in: 'header' | 'query' | 'cookie'; name: string } {
  return { in: textOf(node.in).toLowerCase() as 'header', name: textOf(node.name).trim() };
}

/** The file's security schemes, and what each operation asks of them. */
export class Security {
  readonly schemes = new Map<string, Scheme>();
  readonly #usual: unknown;

  constructor(description: Description, operations: ApiOperation[], options: AuthOptions = {}) {
    const { components, security } = description.root;
    for (const [name, value] of Object.entries(nodeOf(nodeOf(components).securitySchemes))) {
      const node = resolveScheme(description, value);
      this.schemes.set(name, { name, node, kind: kindOf(node, options) });
    }
    if (options.scheme !== undefined && !this.schemes.has(options.scheme)) {
      const names = [...this.schemes.keys()].join(', ') || 'none';
      throw new TenonError('INVALID_REQUEST', `auth.scheme: the file's security schemes are: ${names}.`);
    }
    // A file that declares schemes and never applies them means them for every operation.
    const isUnapplied = security === undefined && operations.every(({ node }) => node.security === undefined);
    this.#usual = isUnapplied ? Array.from(this.schemes.keys(), (name) => ({ [name]: [] })) : security;
  }

  /** Every way that the file names, whether or not Tenon can use it. */
  declared({ node }: ApiOperation): Requirement[] {
    const requirements = listOf(node.security ?? this.#usual).map((requirement): Requirement => {
      const entries = Object.entries(nodeOf(requirement)).map(([name, scopes]) => {
        return [this.schemes.get(name) ?? { name, node: {} }, listOf(scopes).map(textOf)] as const;
      });
      // Files exported from Postman name the absence of a scheme.
      return new Map(entries.filter(([scheme]) => scheme.node.scheme !== 'noauth'));
    });
    return requirements.length > 0 ? requirements : [new Map()];
  }

  /** The ways that Tenon can use, and the parameters that are left once credentials are taken out of them. */
  usable(operation: ApiOperation, parameters: Parameter[]): { ways: Requirement[]; inputs: Parameter[] } {
    const declared = this.declared(operation);
    const ways = declared.filter((way) => way.keys().every((scheme) => scheme.kind));
    if (ways.length === 0) {
      const { name, node } = declared[0]!.keys().find((scheme) => !scheme.kind)!;
      const what = node.type
        ? `is ${textOf(node.scheme ?? node.type)}, which Tenon cannot use`
        : 'is not declared';
      throw new Unconvertible(`Its security scheme "${name}" ${what}.`);
    }
    const isOpen = ways.every((way) => way.size === 0);
    const inputs = parameters.filter((parameter) => {
      const isRepeat =
        parameter.in !== 'path' && repeatsBearerToken(parameter.name, parameter.schema.description);
      if (isRepeat && usesBearerToken(ways)) return false;
      const scheme = this.#schemeFor(parameter, isOpen);
      const isOffered = scheme && ways.some((way) => way.has(scheme));
      if (scheme && (parameter.required || !isOffered)) for (const way of ways) way.set(scheme, []);
      return !scheme && identityOf(parameter) !== 'header authorization';
    });
    return { ways, inputs };
  }

  #schemeFor(parameter: Parameter, isOpen: boolean): Scheme | undefined {
    const identity = identityOf(parameter);
    const known = this.schemes
      .values()
      .find((scheme) => scheme.kind === 'apiKey' && identityOf(placeOf(scheme)) === identity);
    if (known) return identity === 'header authorization' && !isOpen ? undefined : known;
    if (!isOpen || parameter.in === 'path' || !CREDENTIAL_NAME.test(parameter.name)) return undefined;
    const node = {
      type: 'apiKey',
      in: parameter.in,
      name: parameter.name,
      description: parameter.schema.description,
    };
    const scheme: Scheme = { name: parameter.name, node, kind: 'apiKey' };
    this.schemes.set(identity, scheme);
    return scheme;
  }
}

function resolveScheme(description: Description, value: unknown): Node {
  try {
    return resolve(description, value);
  } catch {
    // Each operation that needs it is then skipped, as one whose scheme is not declared.
    return {};
  }
}

function covers(chosen: Set<Scheme>, way: Requirement): boolean {
  return way.keys().every((scheme) => chosen.has(scheme));
}

/** Picks one way for each operation, so that setup asks for as few credentials as it can. */
export function chooseWays(offers: Requirement[][], preferred?: string): Requirement[] {
  const hasPreferred = (way: Requirement): boolean => way.keys().some(({ name }) => name === preferred);
  const narrowed = offers.map((ways) => {
    const signedIn = ways.filter((way) => way.size > 0);
    return signedIn.some(hasPreferred) ? signedIn.filter(hasPreferred) : signedIn;
  });
  // A cookie is usually a browser's session, which soon ends.
  const rank = (scheme: Scheme): number =>
    placeOf(scheme).in === 'cookie' ? PREFERENCE.length : PREFERENCE.indexOf(scheme.kind!);
  const effort = (way: Requirement): number => way.keys().reduce((sum, scheme) => sum + 10 + rank(scheme), 0);
  const chosen = new Set<Scheme>();
  // An operation that also works unsigned is no reason to make someone register an OAuth client.
  const isWorthAsking = (way: Requirement): boolean =>
    hasPreferred(way) ||
    way.keys().every(({ kind }) => kind !== 'clientCredentials' && kind !== 'authorizationCode');
  const needs = narrowed.map((ways, index) =>
    offers[index]!.some((way) => way.size === 0) ? ways.filter(isWorthAsking) : ways,
  );
  for (let open = needs.filter((ways) => ways.length > 0); open.length > 0;) {
    const alike = Map.groupBy(open.flat(), (way) =>
      JSON.stringify(Array.from(way.keys(), ({ name }) => name)),
    );
    const [best] = Array.from(alike.values()).toSorted(
      (left, right) => right.length - left.length || effort(left[0]!) - effort(right[0]!),
    );
    for (const scheme of best![0]!.keys()) chosen.add(scheme);
    open = open.filter((ways) => !ways.some((way) => covers(chosen, way)));
  }
  return narrowed.map((ways) => ways.find((way) => covers(chosen, way)) ?? new Map());
}
