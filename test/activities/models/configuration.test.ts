import { afterAll, expect, test, vi } from 'vitest';
import { createModels } from '../../../activities/models/models.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { startModelServer } from '../../support/model-server.ts';
import { startTenon } from '../../support/stack.ts';

const [platform, own] = await Promise.all([
  startModelServer(),
  startModelServer(undefined, 'the-account-key'),
]);
const tenon = await startTenon(
  {
    ...platform.settings('openai-chat', 'qwen3:8b'),
    TENON_PLANNER_MODEL: 'anthropic:wise',
    TENON_ACCOUNT_ROUTES: `model.test=${own.url}`,
  },
  ['api'],
);
afterAll(() => Promise.all([tenon.stop(), platform.close(), own.close()]));
const { owner, accountId, services } = tenon;
const request = { history: [{ type: 'message', role: 'user', content: [{ type: 'text', text: 'Hi' }] }] };
const modelsWith = (settings) =>
  createModels(
    { ...services, settings: { ...services.settings, ...settings } },
    services.vault,
    services.egress.account,
  );

test("the platform's models serve an account that has none", async () => {
  expect(await owner.request('authoring/provider-status', {})).toEqual({
    configured: true,
    source: 'platform',
    provider: 'openai-chat',
    model: 'qwen3:8b',
    models: { planner: 'wise', coder: 'qwen3:8b', reviewer: 'wise' },
  });
  await (await services.models.resolve(accountId, 'openai:other')).call(request);
  expect(platform.requests.splice(0)).toMatchObject([{ protocol: 'openai', model: 'other' }]);
});

test('a missing setting is named', async () => {
  await expect(modelsWith({ TENON_MODEL: undefined }).resolve(accountId)).rejects.toThrow(/Set TENON_MODEL/);
  const withoutKey = modelsWith({ ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined });
  await expect(withoutKey.choose(accountId)).rejects.toThrow(/Set ANTHROPIC_API_KEY/);
  expect(() => modelsWith({ TENON_MODEL: 'gpt-5.4' })).toThrow(/TENON_MODEL as openai:NAME/);
});

test("a later account spends the platform's key only if the operator allows it", async () => {
  await services.db.insertInto('accounts').values({ id: 'acc_later', name: 'Later' }).execute();
  await expect(services.models.choose('acc_later')).rejects.toThrow(/platform-model plan/);
  await services.db.updateTable('accounts').set({ plan: 'platform-model' }).execute();
  expect((await services.models.choose('acc_later')).coder.source).toBe('platform');
});

test("an account's own provider is sealed, sees nothing of the operator's, and has no fallback", async () => {
  const earlier = (await services.models.choose(accountId)).coder;
  const provider = { provider: 'openai', name: 'small', planner: 'large', baseUrl: 'https://model.test/v1' };
  expect(await owner.configureProvider({ ...provider, apiKey: `${own.apiKey}\n` })).toMatchObject({
    source: 'account',
    models: { coder: 'small', planner: 'large', reviewer: 'large' },
  });
  expect(await tablesHolding(services.db, own.apiKey)).toEqual([]);

  vi.stubEnv('OPENAI_ORG_ID', 'org-of-the-operator');
  await (await services.models.resolve(accountId)).call(request);
  vi.unstubAllEnvs();
  expect(own.requests).toMatchObject([{ model: 'small' }]);
  expect(own.requests[0].headers).not.toHaveProperty('openai-organization');

  await owner.configureProvider({ ...provider, apiKey: 'expired' });
  await expect((await services.models.resolve(accountId)).call(request)).rejects.toMatchObject({
    code: 'PROVIDER_AUTH_FAILED',
  });
  await expect(services.models.resolve(accountId, 'anthropic:wise')).rejects.toMatchObject({
    code: 'MODEL_NOT_CONFIGURED',
  });
  await expect(services.models.open(accountId, earlier)).rejects.toMatchObject({ code: 'MODEL_CHANGED' });
  expect(platform.requests).toEqual([]);
  expect(await owner.removeProvider()).toMatchObject({ source: 'platform' });
});

test('an account cannot name a private address that the operator has not opened', async () => {
  await expect(
    owner.configureProvider({ provider: 'openai', name: 'any', baseUrl: `${platform.url}/v1` }),
  ).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
});
