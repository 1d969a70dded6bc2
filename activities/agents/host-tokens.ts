import {
  createLocalJWKSet,
  createRemoteJWKSet,
  customFetch,
  decodeJwt,
  errors,
  jwtVerify,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  type JWTVerifyResult,
} from 'jose';
import { LRUCache } from 'lru-cache';
import { endUser, type EndUser } from '../../sdk/contracts/agent.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { KeySet } from '../../sdk/contracts/operations/agents.ts';
import { id, line } from '../../sdk/contracts/values.ts';
import { exactText, fieldOf } from './fields.ts';
import { findTenant } from './tenant-selectors.ts';
import type { AgentServices } from './types.ts';

export interface HostIdentity {
  keySetId: string;
  accountId: string;
  tenantId: string;
  user: EndUser;
}

interface KeySetRow {
  id: string;
  accountId: string;
  settings: string;
  active: boolean;
}

const CLOCK_TOLERANCE_SECONDS = 30;
const issuerOrAudience = line(500);

// The oldest wins, so that no account can take over another's tokens by registering their second audience.
const FIND_KEY_SET = `
  select k.id, k.account_id as "accountId", k.settings, a.active
  from key_sets k join accounts a on a.id = k.account_id
  where k.issuer = $1 and k.audience = any($2) order by k.id limit 1`;

// Each resolver keeps the keys that it fetched, and fetches again for a key that it does not know.
const resolvers = new LRUCache<string, JWTVerifyGetKey>({ max: 1000 });

const refuse = (reason: string): TenonError =>
  new TenonError('UNAUTHORIZED', `This JWT is refused: ${reason}.`);

function resolverOf({ egress }: AgentServices, row: KeySetRow, { jwksUrl, keys }: KeySet): JWTVerifyGetKey {
  const cacheKey = row.id + row.settings;
  const resolver =
    resolvers.get(cacheKey) ??
    (jwksUrl
      ? createRemoteJWKSet(new URL(jwksUrl), { [customFetch]: egress.account.fetch })
      : createLocalJWKSet({ keys: keys! }));
  resolvers.set(cacheKey, resolver);
  return resolver;
}

async function findKeySet({ prepared }: AgentServices, token: string): Promise<KeySetRow> {
  let unverified: JWTPayload;
  try {
    unverified = decodeJwt(token);
  } catch {
    throw refuse('it cannot be read');
  }
  const [issuer, ...audiences] = [unverified.iss, ...[unverified.aud].flat()].map(
    (value) => issuerOrAudience.safeParse(value).data,
  );
  const [row] = await prepared<KeySetRow>(FIND_KEY_SET, [issuer, audiences]);
  if (!row) throw refuse('no key set is configured for its issuer and audience. Add one with key-sets/save');
  return row;
}

/** A token that names no key may match several, as during a rotation. jose leaves trying them to its caller. */
async function verifyWithAny(
  token: string,
  resolver: JWTVerifyGetKey,
  options: JWTVerifyOptions,
): Promise<JWTVerifyResult> {
  try {
    return await jwtVerify(token, resolver, options);
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return await jwtVerify(token, key, options);
      } catch (refusal) {
        if (!(refusal instanceof errors.JWSSignatureVerificationFailed)) throw refusal;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

/** Failing to get the keys is not the token's fault, and a client should not sign its user out over it. */
function toRefusal(error: unknown, keySet: KeySet): TenonError {
  const ofKeySet = [errors.JOSEError.code, errors.JWKSTimeout.code, errors.JWKSInvalid.code];
  if (error instanceof errors.JOSEError && !ofKeySet.includes(error.code)) return refuse(error.message);
  return new TenonError(
    'UNAVAILABLE',
    `The keys of ${keySet.issuer} could not be read. ${(error as Error).message}`,
  );
}

function readUser(payload: JWTPayload, { claims }: KeySet): { tenant: string; user: EndUser } {
  const read = (name: string): string => {
    const value = exactText(fieldOf(payload, name));
    if (!value) throw refuse(`it lacks the claim "${name}"`);
    return value;
  };
  const tenant = id.safeParse(read(claims.tenant)).data;
  const email = claims.email ? read(claims.email) : undefined;
  // Anyone can sign up with an address that is not theirs, so an unverified one must not match an email list.
  const isUnverified = String(payload.email_verified) === 'false';
  const user = endUser.safeParse({ id: read(claims.id), email: isUnverified ? undefined : email }).data;
  if (!tenant || !user) throw refuse('its tenant, user id or email is not valid');
  return { tenant, user };
}

export async function verifyHostToken(services: AgentServices, token: string): Promise<HostIdentity> {
  const row = await findKeySet(services, token);
  const keySet: KeySet = JSON.parse(row.settings);
  const { payload } = await verifyWithAny(token, resolverOf(services, row, keySet), {
    issuer: keySet.issuer,
    audience: keySet.audience,
    requiredClaims: ['exp'],
    clockTolerance: CLOCK_TOLERANCE_SECONDS,
  }).catch((error: unknown) => {
    throw toRefusal(error, keySet);
  });
  if (!row.active) throw new TenonError('PRODUCT_INACTIVE', "This account's product is not active.");
  const { tenant, user } = readUser(payload, keySet);
  const tenantId = await findTenant(services, row.accountId, keySet.tenantBy, tenant);
  return { keySetId: row.id, accountId: row.accountId, tenantId, user };
}
