import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import {
  exampleCode,
  exampleDocumentation,
  examplePlan,
  exampleRequest,
} from '../../../activities/generation/prompts/examples.ts';
import { launchBrowser } from '../../support/browser.ts';
import { generationScript, stageOf } from '../../support/generation.ts';
import { CLIENT_SECRET, IDENTITY, startIdentityProvider } from '../../support/identity-provider.ts';
import { startModelServer } from '../../support/model-server.ts';
import { expectAccessible } from '../../support/pages.ts';
import { startTenon } from '../../support/stack.ts';
import { API_HOST, artifactOf, everyCapability, publishTool, resourceOf } from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';
import { startHost } from './host.ts';

const port = await getPort({ host: '127.0.0.1' });
const model = await startModelServer();
const identity = await startIdentityProvider(`http://127.0.0.1:${port}`);
const api = await startUpstream([
  'login.harbor.example',
  'api.harbor.example',
  'docs.harbor.example',
  API_HOST,
]);
const routes = `${api.routes},${identity.routes}`;
const [tenon, browser] = await Promise.all([
  startTenon({
    ...model.settings(),
    TENON_PORT: String(port),
    TENON_TENANT_ROUTES: routes,
    TENON_ACCOUNT_ROUTES: routes,
  }),
  launchBrowser([`--host-resolver-rules=MAP ${IDENTITY} 127.0.0.1:${identity.port}`]),
]);
const host = await startHost(tenon, browser);
afterAll(() =>
  Promise.all([browser, host, model, identity, api].map((part) => part.close()).concat(tenon.stop())),
);
await tenon.owner.define({ key: 'tools', capabilities: everyCapability });

test('a described tool is built through a reload, shows its evidence, and is fixed after a failed test', async () => {
  api.answer = ({ url }) =>
    url.pathname === '/token' ? { access_token: 'a-token-of-harbor' } : { invoices: [{ due_cents: 4200 }] };
  const coder = Promise.withResolvers<string>();
  const fixed = exampleCode.replace('{ data, next }', '{ invoices, data = invoices, next }');
  model.script = generationScript({ code: [() => coder.promise, fixed] });
  const { page, builder, faults } = await host.visit('acme');
  await builder.button('New tool').click();
  await builder.field('What should the tool do?').fill(exampleRequest);
  await builder.field('Or attach a file').setInputFiles({
    name: 'harbor.md',
    mimeType: 'text/markdown',
    buffer: Buffer.from(exampleDocumentation),
  });
  await expectAccessible(page);
  await builder.button('Build tool').click();
  const writing = builder.root.locator('[aria-current=step]', { hasText: 'Writing the code' });
  await writing.waitFor();
  await page.reload();
  await builder.button('New tool').click();
  await writing.waitFor();
  await expectAccessible(page);
  coder.resolve(exampleCode);

  await builder.text(examplePlan.reply).waitFor();
  await builder.text('What this is based on').click();
  await builder.text('as a form with grant_type=client_credentials').waitFor();
  await expectAccessible(page);
  await builder.setUp({ 'Client ID': 'client-4821', 'Client secret': 'a-secret-of-harbor' });
  await builder.tab('Test');
  await builder.field('Customer ID').fill('cus_1');
  await builder.button('Run test').click();
  await builder.button('Ask for a fix').click();
  await expect.poll(() => builder.root.getByRole('log').getByText(examplePlan.reply).count()).toBe(2);
  expect(model.requests.findLast((call) => stageOf(call) === 'plan').raw).toContain('not iterable');
  await expectAccessible(page);
  await builder.button('Run test').click();
  await builder.text('"dueCents": 4200').waitFor();
  await builder.publish();
  expect(faults).toEqual([]);
});

test('a stopped turn and an unreadable link are explained, and the request is not lost', async () => {
  api.answer = (_request, response) => response.writeHead(404).end();
  model.script = generationScript({ plan: { text: '{', after: 'hang' } });
  const { page, builder } = await host.visit('stopper');
  await builder.button('New tool').click();
  await builder.field('What should the tool do?').fill(exampleRequest);
  await builder.field('API documentation').fill(exampleDocumentation);
  await builder.button('Build tool').click();
  await builder.button('Stop').click();
  await builder.text('Stopped. Nothing was changed.').waitFor();
  expect(await builder.field('What should the tool do?').inputValue()).toBe(exampleRequest);
  expect(await builder.field('API documentation').inputValue()).toBe(exampleDocumentation);

  await builder.field('API documentation').fill('https://docs.harbor.example/missing');
  await builder.button('Build tool').click();
  await builder.root
    .getByRole('listitem')
    .filter({ hasText: 'Not read:https://docs.harbor.example/missing' })
    .waitFor();
  await builder.field('Your reply').waitFor();
  await expectAccessible(page);
});

test('a tenant connects a shared tool with OAuth, and disconnects it', async () => {
  api.answer = async ({ headers }) => ({
    owner: await identity.ownerOf(headers.authorization.replace('Bearer ', '')),
  });
  const artifact = artifactOf({
    metadata: { name: 'Calendar', description: 'See whose calendar is connected.' },
    network: { allowedHosts: [API_HOST, IDENTITY] },
    setupSchema: [
      { key: 'clientId', label: 'Client ID', type: 'string', required: true, providedBy: 'account' },
      {
        key: 'clientSecret',
        label: 'Client secret',
        type: 'secret',
        required: true,
        providedBy: 'account',
        hosts: [IDENTITY],
        usage: 'exchange',
      },
    ],
    oauth: [
      {
        key: 'login',
        label: 'Example',
        authorizationUrl: `https://${IDENTITY}/auth`,
        tokenUrl: `https://${IDENTITY}/token`,
        clientId: 'clientId',
        clientSecret: 'clientSecret',
        scopes: ['openid'],
        per: 'tenant',
        tokenHosts: [API_HOST],
      },
    ],
    resources: [resourceOf('owner', { name: 'Find the owner', readOnly: true })],
    code: `export default async ({ isLive }, ctx) => !isLive || ctx.http.request({
      url: 'https://${API_HOST}/me', headers: { Authorization: 'Bearer ' + (await ctx.http.exchange('login')) } });`,
  });
  const { tools, implementationId } = await publishTool(tenon.owner, {
    tenantId: null,
    artifact,
    config: { clientId: 'client-post' },
    secrets: { clientSecret: CLIENT_SECRET },
  });
  const { page, builder, faults, changes } = await host.visit('globex', { ignoreHTTPSErrors: true });
  await page.context().route(`https://${IDENTITY}/**`, (route) => route.continue());
  await builder.text('Not connected').waitFor();
  await expectAccessible(page);
  await builder.open('Calendar');
  await builder.saveSetup({});
  await builder.text('Sign-in needed').waitFor();
  await expectAccessible(page);
  const signIn = await builder.openOtherTab('Sign in to Example');
  await signIn.getByRole('button', { name: `Continue to ${IDENTITY}` }).click();
  await builder.text(/^Connected$/).waitFor();
  expect(await tools.run({ tenantId: 'globex', implementationId, input: { isLive: true } })).toMatchObject({
    output: { owner: 'ada' },
  });

  await builder.button('Disconnect').click();
  await builder.confirm('Disconnect');
  expect(await tools.list({ tenantId: 'globex' })).toEqual([]);
  await expect.poll(changes).toEqual(['connected', 'disconnected']);
  expect(faults).toEqual([]);
});
