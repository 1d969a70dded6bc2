import { afterAll, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { expectAccessible, openPage } from '../support/pages.ts';
import { startTenon } from '../support/stack.ts';
import { API_SECRET, artifactOf, everyCapability } from '../support/tools.ts';
import { startUpstream } from '../support/upstream.ts';

const upstream = await startUpstream(['acme.desk.test']);
const [tenon, browser] = await Promise.all([
  startTenon({ TENON_TENANT_ROUTES: upstream.routes }),
  launchBrowser(),
]);
afterAll(() => Promise.all([browser.close(), tenon.stop(), upstream.close()]));

await tenon.owner.define({ key: 'tools', capabilities: everyCapability });
const { authoring } = tenon.owner.use('tools');
const hosts = ['{subdomain}.desk.test'];
const artifact = artifactOf({
  metadata: { name: 'Helpdesk <b>tools</b>', description: 'Look up tickets and reply to them.' },
  network: { allowedHosts: hosts },
  setupSchema: [
    {
      key: 'subdomain',
      label: 'Subdomain',
      type: 'string',
      required: true,
      description: 'The first part of your address.',
    },
    { key: 'apiKey', label: 'API key', type: 'secret', required: true, hosts },
    { key: 'pageSize', label: 'Page size', type: 'number', required: false },
    { key: 'sandbox', label: 'Use the sandbox', type: 'boolean', required: false },
  ],
  code: `export default (input, ctx) => ctx.http.request({
    url: 'https://' + ctx.config.subdomain + '.desk.test/', headers: { Authorization: ctx.credentials.apiKey } });`,
});

async function openSetup() {
  const { implementationId } = await authoring.submit({ tenantId: 'acme', artifact });
  const target = { tenantId: 'acme', implementationId };
  const { url } = await authoring.setupLink(target);
  const { page, faults } = await openPage(browser);
  const reply = await page.goto(url);
  await page.getByRole('heading', { name: 'Set up Helpdesk <b>tools</b>' }).waitFor();
  async function fill(subdomain: string) {
    await page.getByLabel('Subdomain').fill(subdomain);
    await page.getByLabel('API key').fill(` ${API_SECRET} `);
  }
  async function approveAndSave() {
    await page.getByLabel('I approve these permissions').check();
    await page.getByRole('button', { name: 'Approve and save' }).click();
  }
  return { page, faults, reply, target, url, fill, approveAndSave };
}

test('a person sees the host that they approve, saves once, and the tool then has the secret', async () => {
  const { page, faults, reply, target, url, fill, approveAndSave } = await openSetup();
  expect(reply.headers()['content-security-policy']).toContain("frame-ancestors 'none'");
  expect(page.url()).toBe(`${tenon.url}/setup`);
  await fill('acme');
  await page.getByLabel('Page size').fill('25');
  await page.getByText('acme.desk.test').first().waitFor();
  await expectAccessible(page);
  await approveAndSave();
  await page.getByRole('heading', { name: 'Setup saved' }).waitFor();

  const { setup, revision } = await authoring.draft(target);
  expect(setup).toMatchObject({ ready: true, config: { subdomain: 'acme', pageSize: 25, sandbox: false } });
  await authoring.test({ ...target, expectedRevision: revision, resource: 'read' });
  expect(upstream.requests.at(-1).headers.authorization).toBe(API_SECRET);

  await page.goto(url);
  await page.getByRole('heading', { name: 'This link no longer works' }).waitFor();
  await expectAccessible(page);
  expect(faults).toEqual([]);
});

test('changing the host takes the approval back', async () => {
  const { page, fill } = await openSetup();
  await fill('acme');
  await page.getByText('acme.desk.test').first().waitFor();
  await page.getByLabel('I approve these permissions').check();
  await fill('other');
  await page.getByText('other.desk.test').first().waitFor();
  expect(await page.getByLabel('I approve these permissions').isChecked()).toBe(false);
});

test('a refused value is explained at its field, and neither the entries nor the link are lost', async () => {
  const { page, target, fill, approveAndSave } = await openSetup();
  await fill('acme.desk.test');
  await approveAndSave();
  await expect.poll(() => page.getByLabel('Subdomain').getAttribute('aria-invalid')).toBe('true');
  await page.getByLabel('Subdomain').fill('acme');
  await page.getByText('acme.desk.test').first().waitFor();
  await approveAndSave();
  await page.getByRole('heading', { name: 'Setup saved' }).waitFor();
  expect((await authoring.draft(target)).setup.secrets).toEqual({ apiKey: true });
});

test('spaces are no value for a required field, on the page or through the API', async () => {
  const { page, target, fill, approveAndSave } = await openSetup();
  await fill('acme');
  await page.getByText('acme.desk.test').first().waitFor();
  await page.getByLabel('API key').fill('  ');
  await approveAndSave();
  await expect.poll(() => page.getByLabel('API key').getAttribute('aria-invalid')).toBe('true');

  const blank = { config: { subdomain: '' }, secrets: { apiKey: ' ' } };
  const message = 'is required, and cannot be blank';
  await expect(authoring.setup({ ...target, expectedRevision: 1, ...blank })).rejects.toMatchObject({
    issues: [
      { path: 'config.subdomain', message },
      { path: 'secrets.apiKey', message },
    ],
  });
});
