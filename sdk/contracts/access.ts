import { z } from 'zod';
import { HOST, LABEL } from './host-names.ts';
import { json, key, pointer } from './values.ts';

/** A lower-case DNS name. One label may be `{field}`, which takes the value of that config field. */
export const host = z
  .string()
  .max(253)
  .regex(HOST, 'Use a lower-case DNS name, with no scheme, port, path or wildcard');

const httpsUrl = z.string().max(2000).startsWith('https://');
const fieldBasics = {
  key,
  label: z.string().min(1).max(200),
  description: z.string().max(2000).optional(),
  required: z.boolean(),
  /** In a shared implementation, the account fills this field in once for every tenant. */
  providedBy: z.enum(['account', 'tenant']).optional(),
};

export const setupField = z.discriminatedUnion('type', [
  z.strictObject({ ...fieldBasics, type: z.enum(['string', 'number', 'boolean']) }),
  z.strictObject({
    ...fieldBasics,
    /** `delegated` is the signed-in user's own token, for the host's API. Nobody enters it. */
    type: z.enum(['secret', 'delegated']),
    hosts: z.array(host).min(1),
    usage: z.enum(['request', 'exchange', 'signing']).optional(),
  }),
]);

/** Where a credential goes. In a body, `name` is a JSON pointer. */
export const credentialBinding = z.strictObject({
  credential: z.string(),
  in: z.enum(['header', 'query', 'cookie', 'body']),
  name: z.string().min(1),
  prefix: z.string().optional(),
});

const basicBinding = z.strictObject({ username: key, password: key.optional() });

/** A fixed POST that trades stored credentials for a token. Its bindings name setup fields. */
export const tokenExchange = z.strictObject({
  key,
  url: httpsUrl,
  headers: z.record(z.string(), z.string()).optional(),
  body: z.record(z.string(), json).optional(),
  bodyEncoding: z.enum(['json', 'form']).optional(),
  credentials: z.array(credentialBinding).optional(),
  basic: basicBinding.optional(),
  tokenPath: pointer,
  /** Where the reply gives the token's lifetime in seconds. `/expires_in` if omitted. */
  expiresInPath: pointer.optional(),
  tokenHosts: z.array(host).min(1),
});

/** OAuth's authorization code grant with PKCE. Code gets its token from `ctx.http.exchange(key)`. */
export const oauthFlow = z.strictObject({
  key,
  label: z.string().min(1).max(200).optional(),
  authorizationUrl: httpsUrl,
  authorizationParameters: z.record(z.string(), z.string()).optional(),
  /** For a provider that sends `iss` with its answer (RFC 9207): the exact value. */
  issuer: httpsUrl.optional(),
  tokenUrl: httpsUrl,
  /** Further fields for the request that redeems the code. */
  tokenParameters: z.record(z.string(), z.string()).optional(),
  /** Of requests to `tokenUrl` and `revocationUrl`. `form` if omitted. */
  bodyEncoding: z.enum(['json', 'form']).optional(),
  /** Where a deleted grant is revoked (RFC 7009). It must be on the host of `tokenUrl`. */
  revocationUrl: httpsUrl.optional(),
  scopes: z.array(z.string()),
  /** A space if omitted. */
  scopeSeparator: z.enum([' ', ',']).optional(),
  /** The setup fields that hold the OAuth client. */
  clientId: key,
  clientSecret: key.optional(),
  clientAuthentication: z.enum(['body', 'basic']).optional(),
  /** Whether one grant serves the whole tenant, or each end user connects their own account. */
  per: z.enum(['tenant', 'user']),
  tokenHosts: z.array(host).min(1),
});

/** A fixed check of the credentials that runs no tool code. */
export const connectionTest = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('exchange'), exchange: key }),
  z.strictObject({
    kind: z.literal('request'),
    method: z.literal('GET').optional(),
    url: httpsUrl,
    headers: z.record(z.string(), z.string()).optional(),
    /** Each `credential` names a setup field, a token exchange or an OAuth flow. */
    credentials: z.array(credentialBinding).optional(),
    basic: basicBinding.optional(),
  }),
]);

/** The parts of an artifact that say what it may reach, and with which credentials. */
export const access = z.strictObject({
  network: z.strictObject({ allowedHosts: z.array(host).max(100) }).optional(),
  setupSchema: z.array(setupField).max(100).optional(),
  tokenExchanges: z.array(tokenExchange).max(20).optional(),
  oauth: z.array(oauthFlow).max(20).optional(),
});

export const config = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

export type SetupField = z.infer<typeof setupField>;
export type CredentialField = Extract<SetupField, { hosts: string[] }>;
export type CredentialBinding = z.infer<typeof credentialBinding>;
export type TokenExchange = z.infer<typeof tokenExchange>;
export type OAuthFlow = z.infer<typeof oauthFlow>;
export type ConnectionTest = z.infer<typeof connectionTest>;
export type Access = z.infer<typeof access>;
export type Config = z.infer<typeof config>;

export function isDnsLabel(text: string): boolean {
  return new RegExp(`^${LABEL}$`).test(text);
}

/** The config fields that a host, or a URL's host, takes a label from. */
export function hostFields(template: string): string[] {
  return Array.from(template.matchAll(/\{([\w.-]+)\}\./g), (match) => match[1]!);
}

/** Fills in a host's `{field}` label. One with no valid value stays as it is, and so matches no request. */
export function resolveHost(template: string, values: Config): string {
  return template.replace(/\{([\w.-]+)\}(?=\.)/, (unresolved, field: string) => {
    const label = Object.hasOwn(values, field) ? String(values[field]).toLowerCase() : '';
    return isDnsLabel(label) ? label : unresolved;
  });
}
