import type { CredentialBinding, OAuthFlow, SetupField, TokenExchange } from '../../sdk/contracts/access.ts';
import type { AuthOptions } from '../../sdk/contracts/operations/openapi.ts';
import { nodeOf, textOf, Unconvertible } from './nodes.ts';
import { claimName, plainText, toKey } from './prose.ts';
import { placeOf, type Scheme } from './security.ts';
import { toServer, type Server } from './servers.ts';
import { Code, member, quote } from './source.ts';

/** What the chosen operations ask of one scheme. */
export interface SchemeUse {
  scheme: Scheme;
  servers: Server[];
  scopes: string[];
  /** False when every one of them also works without it. */
  required: boolean;
}

/** One scheme as the parts of an artifact. Credentials are named by their setup fields and recipes. */
export interface SignIn {
  fields: SetupField[];
  binding?: CredentialBinding;
  basic?: { username: string; password: string };
  sigv4?: Record<string, Code | string>;
  exchange?: TokenExchange;
  oauth?: OAuthFlow;
  /** The field without which requests go unsigned. */
  optionalField?: string;
  note?: string;
}

export interface SignInContext extends AuthOptions {
  shared?: boolean;
  /** What people call the API. */
  title: string;
  /** The keys of setup fields so far. */
  taken: Set<string>;
  /** The file's own name for an AWS service. */
  awsService: string;
}

const BEARER = { in: 'header', name: 'Authorization', prefix: 'Bearer ' } as const;

type FieldExtras = Partial<Extract<SetupField, { hosts: string[] }>>;

function hostsOf({ servers }: SchemeUse): string[] {
  return [...new Set(servers.map(({ host }) => host))];
}

function secret(
  use: SchemeUse,
  context: SignInContext,
  part: string,
  label: string,
  extras: FieldExtras = {},
): SetupField {
  const key = claimName(context.taken, toKey(`${use.scheme.name.slice(0, 90)} ${part}`) || 'credential');
  return {
    key,
    label,
    type: 'secret',
    required: use.required,
    hosts: hostsOf(use),
    usage: 'request',
    ...extras,
  };
}

function explained({ scheme }: SchemeUse, lead = ''): { description?: string } {
  const description = `${lead} ${plainText(scheme.node.description, 500)}`.trim();
  return description ? { description } : {};
}

function bearer(use: SchemeUse, context: SignInContext): SignIn {
  const type = context.flow === 'delegated' ? 'delegated' : 'secret';
  const isPastedOAuth = use.scheme.kind !== 'bearer' && type === 'secret';
  const field = secret(use, context, '', isPastedOAuth ? 'Access token' : 'Bearer token', {
    type,
    ...explained(use),
  });
  const note = isPastedOAuth
    ? `Setup asks for an access token for "${use.scheme.name}"; Tenon runs no flow for it.`
    : undefined;
  const prefix = /^token$/i.test(textOf(use.scheme.node.scheme)) ? 'Token ' : BEARER.prefix;
  return { fields: [field], binding: { credential: field.key, ...BEARER, prefix }, note };
}

function apiKey(use: SchemeUse, context: SignInContext): SignIn {
  const place = placeOf(use.scheme);
  const isWholeHeader = place.name.toLowerCase() === 'authorization';
  const lead = isWholeHeader
    ? 'The whole value of the Authorization header, with any word that goes before the key.'
    : '';
  const field = secret(use, context, '', `API key (${plainText(place.name, 100)})`, explained(use, lead));
  return { fields: [field], binding: { credential: field.key, ...place } };
}

function basic(use: SchemeUse, context: SignInContext): SignIn {
  const username = secret(use, context, 'username', 'User name', explained(use));
  const description = 'Leave this empty only if the API takes a key as the user name.';
  const password = secret(use, context, 'password', 'Password', { required: false, description });
  return { fields: [username, password], basic: { username: username.key, password: password.key } };
}

function sigv4(use: SchemeUse, context: SignInContext): SignIn {
  const signing = { usage: 'signing', required: true } as const;
  const keys = {
    accessKeyId: secret(use, context, 'accessKeyId', 'AWS access key ID', signing),
    secretAccessKey: secret(use, context, 'secretAccessKey', 'AWS secret access key', signing),
    sessionToken: secret(use, context, 'sessionToken', 'AWS session token', { ...signing, required: false }),
  };
  const [, service, named] =
    /([^.]+)\.([a-z]{2}(?:-[a-z]+)+-\d|\{.*\})\.amazonaws\.com/.exec(use.servers[0]!.host) ?? [];
  const regionField = named ? /^\{(.*)\}$/.exec(named)?.[1] : claimName(context.taken, 'region');
  const asked: SetupField[] = named
    ? []
    : [{ key: regionField!, label: 'AWS region', type: 'string', required: true }];
  return {
    fields: [...Object.values(keys), ...asked],
    sigv4: {
      ...Object.fromEntries(
        Object.entries(keys).map(([name, { key }]) => [name, member('ctx.credentials', key)]),
      ),
      region: regionField ? member('ctx.config', regionField) : named!,
      service: service ?? (context.awsService || 'execute-api'),
    },
  };
}

/** An OAuth endpoint keeps its query and its last slash, which a server's address does not. */
function endpoint(address: unknown, base: Server): Server {
  const [, path = '', rest = ''] = /^([^?#]*?)(\/?(?:\?[^#]*)?)(?:#.*)?$/.exec(textOf(address).trim()) ?? [];
  if (!path) throw new Unconvertible('The flow has no address.');
  const server = toServer(path, { ...base, url: `${base.url}/` });
  if (server.field && server.field.key !== base.field?.key) throw new Unconvertible('Its host is not known.');
  return { ...server, url: server.url + rest };
}

/** A flow's address may not set `scope` or `response_mode`. Its scopes serve where the operations name none. */
function consentPage(url: string, needed: string[]): { authorizationUrl: string; scopes: string[] } {
  const [page = '', query = ''] = url.split(/\?(.*)/s);
  const rest = query.split('&').filter((pair) => pair && !/^(?:scope|response_mode)(?:=|$)/.test(pair));
  const written = new URLSearchParams(query).get('scope')?.match(/\S+/g) ?? [];
  return {
    authorizationUrl: rest.length > 0 ? `${page}?${rest.join('&')}` : page,
    scopes: needed.length > 0 ? needed : written,
  };
}

function oauth(use: SchemeUse, context: SignInContext): SignIn {
  const { scheme, scopes, servers } = use;
  const flow = nodeOf(nodeOf(scheme.node.flows)[scheme.kind!]);
  const isInteractive = scheme.kind === 'authorizationCode';
  const token = endpoint(flow.tokenUrl, servers[0]!);
  const authorizationUrl = isInteractive ? endpoint(flow.authorizationUrl, servers[0]!).url : '';
  // A shared implementation has one OAuth client, and each tenant only gives its consent.
  const holder = isInteractive && context.shared ? { providedBy: 'account' as const } : {};
  const client: FieldExtras = { required: true, usage: 'exchange', hosts: [token.host], ...holder };
  const id = secret(use, context, 'clientId', 'Client ID', { ...client, ...explained(use) });
  const password = secret(use, context, 'clientSecret', 'Client secret', {
    ...client,
    required: !isInteractive,
  });
  const key = claimName(context.taken, toKey(scheme.name) || 'oauth');
  const common = { fields: [id, password], binding: { credential: key, ...BEARER } };
  const { clientAuthentication = 'basic', per = 'tenant' } = context;
  const tokenHosts = hostsOf(use);
  if (isInteractive) {
    const request = { ...consentPage(authorizationUrl, scopes), tokenUrl: token.url };
    const clientFields = { clientId: id.key, clientSecret: password.key, clientAuthentication };
    return {
      ...common,
      oauth: { key, label: context.title, ...request, ...clientFields, per, tokenHosts },
    };
  }
  const inBody: CredentialBinding[] = [
    { credential: id.key, in: 'body', name: '/client_id' },
    { credential: password.key, in: 'body', name: '/client_secret' },
  ];
  const exchange: TokenExchange = {
    key,
    url: token.url,
    body: { grant_type: 'client_credentials', ...(scopes.length > 0 && { scope: scopes.join(' ') }) },
    bodyEncoding: 'form',
    ...(clientAuthentication === 'basic'
      ? { basic: { username: id.key, password: password.key } }
      : { credentials: inBody }),
    tokenPath: '/access_token',
    tokenHosts,
  };
  return { ...common, exchange };
}

function oauthOrToken(use: SchemeUse, context: SignInContext): SignIn {
  try {
    return oauth(use, context);
  } catch (error) {
    if (!(error instanceof Unconvertible)) throw error;
    const pasted = bearer(use, context);
    return { ...pasted, note: `${pasted.note} ${error.message}` };
  }
}

const builders = {
  bearer,
  token: bearer,
  apiKey,
  basic,
  sigv4,
  clientCredentials: oauthOrToken,
  authorizationCode: oauthOrToken,
};

export function toSignIn(use: SchemeUse, context: SignInContext): SignIn {
  const signIn = builders[use.scheme.kind!](use, context);
  const [first] = signIn.fields;
  return first!.required ? signIn : { ...signIn, optionalField: first!.key };
}

/** What a request's `credentials`, `basic` and `sigv4` are, as code. */
export function requestFields(signIns: SignIn[]): Record<string, unknown> {
  const credentials = signIns.flatMap(({ binding, exchange, oauth: flow }) => {
    if (!binding) return [];
    const token = new Code(`await ctx.http.exchange(${quote(binding.credential)})`);
    return [
      { ...binding, credential: exchange || flow ? token : member('ctx.credentials', binding.credential) },
    ];
  });
  const pair = signIns.find((signIn) => signIn.basic)?.basic;
  return {
    credentials: credentials.length > 0 ? credentials : undefined,
    basic: pair && {
      username: member('ctx.credentials', pair.username),
      password: member('ctx.credentials', pair.password),
    },
    sigv4: signIns.find((signIn) => signIn.sigv4)?.sigv4,
  };
}
