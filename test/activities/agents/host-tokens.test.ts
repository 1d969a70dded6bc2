import { generateKeyPairSync } from 'node:crypto';
import { SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, expect, test } from 'vitest';
import { mintToken } from '../../../activities/accounts/tokens.ts';
import { createIssuer, publishAgent } from '../../support/agents.ts';
import { startTenon } from '../../support/stack.ts';
import { admitWith, codeOf } from '../../support/toolbox.ts';
import { startUpstream } from '../../support/upstream.ts';

const keyServer = await startUpstream(['keys.example.test']);
const tenon = await startTenon({ TENON_ACCOUNT_ROUTES: keyServer.routes }, ['api']);
afterAll(() => Promise.all([tenon.stop(), keyServer.close()]));

await tenon.owner.tenants.save({ tenantId: 'acme', authId: 'org_1' });
const agentId = await publishAgent(tenon.owner);
const ada = { id: 'ada', email: 'ada@acme.test' };
const enter = (token: string) => admitWith(tenon, token, { agentId, header: () => undefined });

test('JWTs prove a user, are delegated, and stop working with their key set', async () => {
  const issuer = await createIssuer();
  const jwt = await issuer.sign({ 'https://host.test/org': 'org_1', aud: ['other', 'tenon'] });
  expect(await codeOf(enter(jwt))).toBe('UNAUTHORIZED');
  const claims = { tenant: 'https://host.test/org' };
  const { id } = await tenon.owner.keySets.save({ ...issuer.keySet, claims, tenantBy: 'authId' });
  expect(await enter(jwt)).toMatchObject({
    turn: { tenantId: 'acme', isUserToken: true },
    secrets: { user: ada, delegatedToken: jwt },
  });
  expect((await tenon.post('agents/list', {}, jwt)).status).toBe(403);
  await tenon.owner.keySets.delete({ id });
  expect(await codeOf(enter(jwt))).toBe('UNAUTHORIZED');
});

test('JWTs are refused when anything about them is wrong or missing', async () => {
  const [issuer, stranger] = await Promise.all([createIssuer(), createIssuer()]);
  await tenon.owner.keySets.save(issuer.keySet);
  const iss = issuer.keySet.issuer;
  const faults = [
    { exp: 1 },
    { exp: undefined },
    { aud: 'other' },
    { iss: undefined },
    { org: undefined },
    { sub: '' },
    { email: undefined },
  ];
  const tokens = [
    ...faults.map((claims) => issuer.sign(claims)),
    stranger.sign({ iss }),
    new UnsecuredJWT({ iss, aud: 'tenon', org: 'acme', sub: 'ada', email: ada.email })
      .setExpirationTime('1h')
      .encode(),
    'eyJhbGciOiJFUzI1NiJ9.bm90IGpzb24.c2ln',
  ];
  for (const token of tokens) expect(await codeOf(enter(await token))).toBe('UNAUTHORIZED');

  expect((await enter(await issuer.sign({ email_verified: false }))).turn.email).toBeNull();
  expect(await codeOf(enter(await issuer.sign({ org: 'unheard-of' })))).toBe('ACCESS_DENIED');
  expect((await tenon.owner.tenants.list({ search: 'unheard-of' })).items).toEqual([]);
});

test('keys are fetched once, and an outage of their server is not blamed on the token', async () => {
  const issuer = await createIssuer();
  const { keys, ...keySet } = issuer.keySet;
  await tenon.owner.keySets.save({ ...keySet, jwksUrl: 'https://keys.example.test/jwks' });
  keyServer.answer = (_request, response) => response.writeHead(500).end();
  expect(await codeOf(enter(await issuer.sign()))).toBe('UNAVAILABLE');
  keyServer.answer = () => ({ keys });
  for (const sub of ['ada', 'bob'])
    expect((await enter(await issuer.sign({ sub }))).secrets.user!.id).toBe(sub);
  expect(keyServer.requests).toHaveLength(2);
});

test('a JWT that names no key is tried against each, as during a rotation', async () => {
  const pairs = [1, 2, 3].map(() => generateKeyPairSync('ec', { namedCurve: 'P-256' }));
  const { keySet } = await createIssuer();
  const keys = pairs.slice(0, 2).map(({ publicKey }) => publicKey.export({ format: 'jwk' }));
  await tenon.owner.keySets.save({ ...keySet, keys });
  const claims = { iss: keySet.issuer, aud: 'tenon', org: 'acme', sub: 'ada', email: ada.email };
  const enterWith = async ({ privateKey }, expiry = '1h') =>
    enter(
      await new SignJWT(claims)
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime(expiry)
        .sign(privateKey),
    );
  for (const pair of pairs.slice(0, 2)) expect((await enterWith(pair)).secrets.user).toEqual(ada);
  await expect(enterWith(pairs[1], '-1h')).rejects.toThrow('"exp" claim');
  await expect(enterWith(pairs[2])).rejects.toThrow('signature verification failed');
});

test("another account can take over neither a key set nor a token's second audience", async () => {
  const { db } = tenon.services;
  await db.insertInto('accounts').values({ id: 'acc_other', name: 'Other' }).execute();
  const other = tenon.client(
    (await mintToken(db, { kind: 'account-key', accountId: 'acc_other', tenantId: null })).token,
  );
  await other.tenants.save({ tenantId: 'acme' });
  const issuer = await createIssuer();
  await tenon.owner.keySets.save(issuer.keySet);
  expect(await codeOf(other.keySets.save(issuer.keySet))).toBe('CONFLICT');
  await other.keySets.save({ ...issuer.keySet, audience: 'a second one' });
  const { turn } = await enter(await issuer.sign({ aud: ['a second one', 'tenon'] }));
  expect(turn.accountId).toBe(tenon.accountId);
});

test('a key set takes public keys or an address that Tenon may reach', async () => {
  const { keys, ...keySet } = (await createIssuer()).keySet;
  const save = (fields: object) => codeOf(tenon.owner.keySets.save({ ...keySet, ...fields }));
  expect(await save({ keys: [{ ...keys[0], d: 'private' }] })).toBe('SECRET_IN_CONTENT');
  expect(await save({ keys: [{ kty: 'EC' }] })).toBe('INVALID_REQUEST');
  expect(await save({ jwksUrl: `http://127.0.0.1:${keyServer.port}/jwks` })).toBe('INVALID_REQUEST');
  const short = generateKeyPairSync('rsa', { modulusLength: 1024 }).publicKey.export({ format: 'jwk' });
  expect(await save({ keys: [short] })).toBe('INVALID_REQUEST');
  expect(await save({})).toBe('INVALID_REQUEST');
});
