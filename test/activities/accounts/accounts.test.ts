import { afterAll, expect, test } from 'vitest';
import { ensureFirstAccount } from '../../../activities/accounts/first-account.ts';
import { newToken } from '../../../infra/ids.ts';
import { Tenon } from '../../../sdk/index.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { startTenon } from '../../support/stack.ts';

const tenon = await startTenon({}, ['api']);
afterAll(tenon.stop);
const { owner } = tenon;

test('a key works until it is revoked, and is stored only as a hash', async () => {
  const key = await owner.issueKey({ tenantId: 'acme', role: 'manage' });
  expect((await tenon.client(key.token).tenants.list()).items).toMatchObject([{ tenantId: 'acme' }]);
  expect(await tablesHolding(tenon.services.db, key.token)).toEqual([]);
  expect(await tablesHolding(tenon.services.db, key.id)).toEqual(['audit_records', 'tokens']);

  await owner.revokeKey({ id: key.id });
  await expect(tenon.client(key.token).tenants.list()).rejects.toMatchObject({
    code: 'UNAUTHORIZED',
    status: 401,
  });
});

test('a contract can be repeated and given new limits, but not changed', async () => {
  const definition = { key: 'tools', capabilities: { externalHttp: true }, constraints: { cpuMs: 80 } };
  await owner.define(definition);
  await owner.setLimits({ extensionKey: 'tools', constraints: { cpuMs: 90, maxResources: 50 } });
  await owner.define({ ...definition, capabilities: { externalHttp: true, secrets: false } });
  expect(await owner.request('extensions/list', {})).toMatchObject([
    { constraints: { cpuMs: 90, maxResources: 50, timeoutMs: 5000 } },
  ]);

  for (const change of [{ capabilities: { secrets: true } }, { constraints: { cpuMs: 70 } }]) {
    await expect(owner.define({ ...definition, ...change })).rejects.toMatchObject({
      code: 'CONTRACT_IMMUTABLE',
    });
  }
  await expect(
    owner.setLimits({ extensionKey: 'tools', constraints: { cpuMs: 5001 } }),
  ).rejects.toMatchObject({
    issues: [{ path: 'constraints.cpuMs' }],
  });
});

test('tenants are saved field by field, searched, paged and deleted with their keys', async () => {
  await owner.tenants.save({ tenantId: 'shop-1', name: 'First 100%', domain: 'One.Example.com' });
  await owner.tenants.save({ tenantId: 'shop-2' });
  expect(await owner.tenants.save({ tenantId: 'shop-1', authId: 'org_1' })).toMatchObject({
    name: 'First 100%',
    domain: 'one.example.com',
  });
  await expect(owner.tenants.save({ tenantId: 'shop-2', authId: 'org_1' })).rejects.toMatchObject({
    code: 'CONFLICT',
  });

  const first = await owner.tenants.list({ search: 'SHOP', limit: 1 });
  const second = await owner.tenants.list({ search: 'SHOP', limit: 1, cursor: first.nextCursor });
  expect([first, second]).toMatchObject([
    { items: [{ tenantId: 'shop-1' }] },
    { items: [{ tenantId: 'shop-2' }], nextCursor: null },
  ]);

  const key = await owner.issueKey({ tenantId: 'shop-1', role: 'manage' });
  await owner.tenants.delete({ tenantId: 'shop-1' });
  expect((await tenon.post('tenants/list', {}, key.token)).status).toBe(401);
  expect(await tablesHolding(tenon.services.db, 'First 100%')).toEqual([]);
});

test('a key that may not do something is told which may', async () => {
  const { token } = await owner.issueKey({ tenantId: 'acme', role: 'execute' });
  await expect(tenon.client(token).tenants.list()).rejects.toThrow(
    'These have it: account key, manage key, builder token.',
  );
});

test('a page of another origin may use a builder token, and no key', async () => {
  await owner.define({ key: 'widgets' });
  const listFrom = (origin: string, token: string) =>
    new Tenon({
      url: tenon.url,
      token,
      fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, origin } }),
    }).request('list', { tenantId: 'acme' });
  const builder = await owner.use('widgets').builderToken({ tenantId: 'acme' });
  expect(await listFrom('https://app.example.test', builder.token)).toEqual([]);

  const keys = await Promise.all(
    (['manage', 'execute'] as const).map((role) => owner.issueKey({ tenantId: 'acme', role })),
  );
  for (const token of [tenon.ownerKey, ...keys.map((key) => key.token)]) {
    expect(await listFrom(tenon.url, token)).toEqual([]);
    await expect(listFrom('https://app.example.test', token)).rejects.toMatchObject({
      code: 'ORIGIN_NOT_ALLOWED',
    });
  }
});

test.each([
  ["another server's page", () => '<html>', 'INVALID_RESPONSE'],
  [
    'cut off',
    () => new ReadableStream({ pull: (body) => body.error(new TypeError('terminated')) }),
    'UNAVAILABLE',
  ],
])('the SDK throws its own error for a reply that is %s', async (_name, body, code) => {
  const client = new Tenon({ url: tenon.url, token: 'any', fetch: async () => new Response(body()) });
  await expect(client.tenants.list()).rejects.toMatchObject({ name: 'TenonError', code });
});

test('a changed TENON_OWNER_KEY revokes the one before, and both changes are audited', async () => {
  const { services } = tenon;
  const token = newToken('owner');
  await ensureFirstAccount({ ...services, settings: { ...services.settings, TENON_OWNER_KEY: token } });
  expect((await tenon.post('tenants/list', {})).status).toBe(401);
  const { items } = await tenon.client(token).request('reports/audit', { search: 'start' });
  expect(items.map(({ action }) => action)).toEqual(['key.issued', 'key.revoked', 'key.issued']);
  expect(items[1].subjectId).toBe(items[2].subjectId);
});
