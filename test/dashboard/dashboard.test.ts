import type { Page } from 'playwright-core';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { ownerLink } from '../../activities/members/invitations.ts';
import { launchBrowser } from '../support/browser.ts';
import { builderOn } from '../support/builder.ts';
import { fillLedger } from '../support/ledger.ts';
import { startMailbox } from '../support/mailbox.ts';
import { expectAccessible, openPage } from '../support/pages.ts';
import { startSignInProviders } from '../support/sign-in-providers.ts';
import { computationOf, createDraft, publishTool } from '../support/tools.ts';
import { startAgent } from '../support/turns.ts';

const [mailbox, providers, browser] = await Promise.all([
  startMailbox(),
  startSignInProviders(),
  launchBrowser(),
]);
const agent = await startAgent({ TENON_SMTP_URL: mailbox.url, ...providers.settings });
const { tenon, tool } = agent;
afterAll(() => Promise.all([browser.close(), agent.stop(), mailbox.stop(), providers.stop()]));

const [email, password] = ['olga@example.test', 'a long enough password'];
const [{ page, faults }, { page: guest, faults: guestFaults }] = [
  await openPage(browser),
  await openPage(browser),
];
await providers.serve(guest);

function expectNoFaults() {
  expect([...faults, ...guestFaults]).toEqual([]);
}
afterEach(expectNoFaults);

const heading = (on: Page, name: string) => on.getByRole('heading', { name, exact: true }).waitFor();
const press = (on: Page, name: string) => on.getByRole('button', { name, exact: true }).last().click();

async function fill(on: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values))
    await on.getByLabel(label, { exact: true }).last().fill(value);
}

async function signedOut(url: string) {
  await guest.context().clearCookies();
  await guest.goto('about:blank');
  await guest.goto(url);
}

/** Follows a link inside the loaded dashboard, and waits for all that the page loads. */
async function visit(path: string, title: string) {
  await page.evaluate((to) => {
    history.pushState(null, '', to);
    dispatchEvent(new PopStateEvent('popstate'));
  }, path);
  await page.getByRole('heading', { name: title, exact: true, level: 1 }).waitFor();
  await expect.poll(() => page.locator('.skeleton, [aria-busy=true]').count()).toBe(0);
}

await page.goto(await ownerLink(tenon.services, tenon.accountId));
await fill(page, { Name: 'Olga', Email: email, Password: password });
await expectAccessible(page);
await press(page, 'Create the owner');
await heading(page, 'Overview');

describe('signing in', () => {
  test('by password leads to the page that was asked for, and signing out ends it', async () => {
    await signedOut(`${tenon.url}/tenants/acme`);
    await fill(guest, { Email: email, Password: 'not the password' });
    await press(guest, 'Sign in');
    await guest.getByText('Invalid email or password').waitFor();
    await expectAccessible(guest);
    await fill(guest, { Password: password });
    await press(guest, 'Sign in');
    await heading(guest, 'acme');
    await guest.getByRole('button', { name: 'Account menu' }).click();
    await press(guest, 'Sign out');
    await heading(guest, 'Sign in');
  });

  test('by a mailed link works once', async () => {
    await signedOut(tenon.url);
    await press(guest, 'Email me a link');
    await fill(guest, { Email: email });
    await press(guest, 'Send the link');
    const link = await mailbox.takeLink(email);
    await guest.goto(link);
    await heading(guest, 'Overview');
    await signedOut(link);
    await guest.getByText('That link is used or expired').waitFor();
    expect(await guest.context().cookies()).toEqual([]);
  });

  test('by GitHub finds the member, and refuses a stranger and an address that GitHub has not verified', async () => {
    await signedOut(tenon.url);
    for (const [person, outcome] of [
      [{ email: 'stranger@example.test', verified: true }, 'has no invitation'],
      [{ email, verified: false }, 'Sign in with your password first'],
      [{ email, verified: true }, 'Busiest tenants'],
    ]) {
      providers.person = person;
      await press(guest, 'Continue with GitHub');
      await guest.getByText(outcome).waitFor();
    }
    expect(await tenon.services.db.selectFrom('people').select('email').execute()).toEqual([{ email }]);
  });

  test('by Google joins on an invitation, and a viewer then gets no transcripts and no controls', async () => {
    await visit('/settings/members', 'Settings');
    await press(page, 'Invite');
    await fill(page, { Email: 'vera@example.test' });
    await expectAccessible(page);
    await press(page, 'Send invitation');
    await press(page, 'Done');
    await signedOut(await mailbox.takeLink('vera@example.test'));
    providers.person = { email: 'vera@example.test', verified: true };
    await press(guest, 'Continue with Google');
    await press(guest, 'Join as viewer');
    await guest.getByRole('link', { name: 'Keys' }).click();
    await guest.getByText('TENON_OWNER_KEY').waitFor();
    expect(await guest.getByRole('button', { name: /Issue key|Revoke/ }).count()).toBe(0);
    await guest.goto(`${tenon.url}/conversations`);
    expect(await guest.getByRole('alert').textContent()).toContain('"support" role');
  });

  test('with a new password follows a mailed reset link', async () => {
    await signedOut(tenon.url);
    await press(guest, 'Forgot your password?');
    await fill(guest, { Email: 'vera@example.test' });
    await press(guest, 'Send a reset link');
    await guest.goto(await mailbox.takeLink('vera@example.test'));
    await fill(guest, { 'New password': password });
    await expectAccessible(guest);
    await press(guest, 'Save and sign in');
    await fill(guest, { Email: 'vera@example.test', Password: password });
    await press(guest, 'Sign in');
    await heading(guest, 'Overview');
  });
});

test('an agent is made, reviewed, published and assigned, and one search explains what it did in the playground', async () => {
  await publishTool(tenon.owner, { tenantId: null, artifact: computationOf('export default () => 1') });
  await visit('/agents', 'Agents');
  await press(page, 'Create agent');
  await fill(page, { Id: 'helper', Name: 'Helper', Instructions: 'Help.' });
  await press(page, 'Create');
  await page.getByRole('checkbox', { name: 'tools' }).check();
  await press(page, 'Add actions');
  await page.getByRole('checkbox', { name: /^compute/ }).check();
  await press(page, 'Done');
  await page.getByLabel('Approval for compute').selectOption('Always ask');
  await expectAccessible(page);
  await press(page, 'Save and review');
  await page.getByText('Asks the user first', { exact: true }).waitFor();
  await press(page, 'Publish revision 2');
  await page.getByText('Revision 2 is published').waitFor();

  await page.getByRole('link', { name: 'Access' }).click();
  await press(page, 'Assign to a tenant');
  await fill(page, { Tenant: 'acme' });
  await press(page, 'Assign');
  await page.getByRole('cell', { name: 'Everyone' }).waitFor();

  agent.reset();
  await page.getByRole('link', { name: 'Playground' }).click();
  await fill(page, { Tenant: 'acme' });
  await press(page, 'Open the chat');
  await page.locator('.playground textarea').fill('use write');
  await page.keyboard.press('Enter');
  await press(page, 'Approve');
  await page.getByText('Results:').first().waitFor();
  expect(agent.writes()).toHaveLength(1);

  await page.getByLabel('Find a user or response').fill(email);
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: email }).click();
  await heading(page, `Approved by ${email}`);
  expect(await page.locator('main').textContent()).toMatch(
    /version 1.*POST https:\/\/api\.example\.test\/write.*"item": "pen".*"did": "write"/s,
  );
  await expectAccessible(page);
});

test("the tool builder tests and publishes a tenant's draft, under the dashboard's policy", async () => {
  const { implementationId } = await createDraft(tenon.owner, { tenantId: 'globex' });
  await visit(`/tools/${implementationId}`, 'Example tools');
  await page.getByRole('link', { name: 'Open in the builder' }).click();
  const builder = builderOn(page);
  await builder.tab('Code');
  await builder.text('ctx.http.request').waitFor();
  for (const name of ['read', 'write']) await builder.passTest(name);
  await expectAccessible(page);
  await builder.publish();
  expect(await tool.tools.get({ tenantId: 'globex', implementationId })).toMatchObject({ version: 1 });
});

test('a write with an unknown outcome is found and settled', async () => {
  agent.api.answer = (_request, response) => void response.destroy();
  const { executionId: id } = await tool.tools.run({ ...tool.target, resource: 'write', input: {} });
  await visit(`/calls/${id}`, 'write');
  await expectAccessible(page);
  await visit('/unknown', 'Unknown outcomes');
  await press(page, 'Settle');
  await page.getByLabel('Outcome', { exact: true }).selectOption('It did not take effect');
  await press(page, 'Settle');
  await heading(page, 'Nothing to settle');
  await page.getByRole('link', { name: 'Unknown outcomes', exact: true }).waitFor();
  expect((await tenon.owner.request('reports/call', { id })).settlement).toMatchObject({
    tookEffect: false,
    by: email,
  });
});

test('a key is shown once, works, and stops when revoked', async () => {
  await visit('/keys', 'Keys');
  await press(page, 'Issue key');
  await fill(page, { Name: 'Backend' });
  await press(page, 'Issue');
  const token = await page.getByRole('dialog').locator('pre').textContent();
  await press(page, 'Done');
  expect((await tenon.post('tenants/list', {}, token)).status).toBe(200);
  await page.getByLabel('Search by name').fill('back');
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1);
  await press(page, 'Revoke');
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await page.getByText('Revoked').waitFor();
  expect((await tenon.post('tenants/list', {}, token)).status).toBe(401);
});

test("a list's page and search are in its address, and a tenant's odd id and name stay text", async () => {
  await fillLedger(tenon.services.db, tenon.accountId, { tenants: 40, calls: 400, days: 20 });
  const name = '<img src=x> & Söhne';
  await tenon.owner.tenants.save({ tenantId: 'z/y?x#ü 100%', name });
  await visit('/tenants', 'Tenants');
  await press(page, 'Next');
  await page.getByRole('link', { name: 'tenant-00039' }).waitFor();
  const reply = await page.reload();
  expect(reply.headers()['content-security-policy']).toContain("default-src 'self'");
  await page.getByRole('link', { name: 'tenant-00039' }).waitFor();
  await page.getByLabel('Search by id').fill('söhne');
  await expect.poll(() => page.locator('tbody tr').count()).toBe(1);
  await page.getByRole('link', { name }).click();
  await heading(page, name);
});

test('a page says that it is loading, that it failed, and that a record is missing', async () => {
  const held = Promise.withResolvers();
  await page.route('**/api/reports/audit', (route) => held.promise.then(() => route.abort()), { times: 1 });
  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Audit log' }).click();
  await page.getByRole('status', { name: 'Loading' }).waitFor();
  held.resolve();
  expect(await page.getByRole('alert').textContent()).toContain('No reply came from Tenon');
  await press(page, 'Try again');
  await page.getByText('key.revoked').waitFor();
  await page.goto(`${tenon.url}/tools/%E0%A4`);
  expect(await page.getByRole('alert').textContent()).toContain('URI malformed');
  await visit('/tools/gone', 'Tool');
  await heading(page, 'There is no such tool');
});

test('every page has its own address, loads, and is accessible, in light and in dark', async () => {
  const tools = [{ name: 'refund', description: 'Refund an order.', inputSchema: { type: 'object' } }];
  await tenon.owner.applications.save({
    name: 'billing',
    endpoint: 'https://app.example.test/tools',
    credential: 'c'.repeat(32),
    tools,
  });
  const sections = {
    Overview: ['/'],
    acme: ['/tenants/acme'],
    Agents: ['/agents'],
    Helper: ['review', 'access', 'playground', 'revisions'].map((tab) => `/agents/helper/${tab}`),
    Tools: ['/tools'],
    'Example tools': ['', 'setup', 'versions', 'calls'].map(
      (tab) => `/tools/${tool.implementationId}/${tab}`,
    ),
    Applications: ['/applications'],
    billing: ['/applications/billing'],
    Extensions: ['/extensions'],
    tools: ['/extensions/tools'],
    Conversations: ['/conversations'],
    Keys: ['/keys'],
    'Audit log': ['/audit'],
    Settings: ['', 'model', 'accounts', 'profile'].map((tab) => `/settings/${tab}`),
  };
  for (const [title, paths] of Object.entries(sections)) {
    for (const path of paths) {
      await visit(path, title);
      expect(await page.getByRole('alert').allTextContents()).toEqual([]);
      await expectAccessible(page);
    }
  }
  await page.emulateMedia({ colorScheme: 'dark' });
  await visit('/calls', 'Calls');
  await expectAccessible(page);
});

test('a new account starts empty, with its next step, and says so when its product is not active', async () => {
  const { id } = await tenon.owner.request('accounts/create', { name: 'Staging', ownerEmail: email });
  await page.goto(await mailbox.takeLink(email));
  await press(page, 'Join as owner');
  await heading(page, 'Get started');
  expect(await page.locator('pre').textContent()).toContain('tenon.define(');
  await expectAccessible(page);

  await tenon.owner.request('accounts/set-plan', { id, plan: 'own-model', active: false });
  await page.getByRole('link', { name: 'Tenants' }).click();
  await heading(page, "This account's product is not active");
  await page.getByRole('button', { name: 'Account menu' }).click();
  await press(page, 'My account');
  await heading(page, 'Busiest tenants');
});
