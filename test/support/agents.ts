import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from 'jose';
import { newId } from '../../infra/ids.ts';
import type { AgentAccess } from '../../sdk/contracts/agent.ts';
import type { Request, Tenon } from '../../sdk/index.ts';

/** Saves, publishes and assigns an agent, by default with a new id and for every tenant. Returns its id. */
export async function publishAgent(
  owner: Tenon,
  { access = 'all', ...fields }: Partial<Request<'agents/save'>> & { access?: AgentAccess } = {},
) {
  const definition = { agentId: newId('agent'), instructions: 'Help the user.', ...fields };
  const { agentId, revision } = await owner.agents.save(definition);
  await owner.agents.publish({ agentId, expectedRevision: revision });
  await owner.agents.assign({ agentId, access });
  return agentId;
}

/** A browser's token, by default for Ada of the tenant `acme`. */
export async function userToken(owner: Tenon, fields: Partial<Request<'user-token'>> = {}) {
  const endUser = { id: 'ada', email: 'ada@acme.test' };
  return (await owner.userToken({ tenantId: 'acme', endUser, ...fields })).token;
}

/** A host that signs its own JWTs. Pass `keySet` to `keySets.save`. */
export async function createIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const [issuer, audience, kid] = [`https://${newId('issuer')}.test`, 'tenon', newId('key')];
  return {
    keySet: { issuer, audience, keys: [{ ...(await exportJWK(publicKey)), kid }], claims: { tenant: 'org' } },
    /** By default for Ada of the tenant `acme`. Set a claim to `undefined` to leave it out. */
    sign(claims: JWTPayload = {}) {
      const exp = Math.floor(Date.now() / 1000) + 600;
      const usual = { iss: issuer, aud: audience, exp, org: 'acme', sub: 'ada', email: 'ada@acme.test' };
      return new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: 'ES256', kid }).sign(privateKey);
    },
  };
}
