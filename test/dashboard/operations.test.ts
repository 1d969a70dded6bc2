import { text } from 'node:stream/consumers';
import { afterAll, afterEach, expect, test } from 'vitest';
import { ownerLink } from '../../activities/members/invitations.ts';
import { verifyWebhook } from '../../sdk/index.ts';
import { launchBrowser } from '../support/browser.ts';
import { tablesHolding } from '../support/database-text.ts';
import { expectAccessible, openPage } from '../support/pages.ts';
import { startAgent } from '../support/turns.ts';
import { startUpstream } from '../support/upstream.ts';

const [receiver, browser] = await Promise.all([startUpstream(['hooks.example.test']), launchBrowser()]);
const agent = await startAgent({ TENON_ACCOUNT_ROUTES: receiver.routes });
const { tenon } = agent;
afterAll(() => Promise.all([browser.close(), agent.stop(), receiver.close()]));

const { page, faults } = await openPage(browser);
function expectNoFaults() {
  expect(faults).toEqual([]);
}
afterEach(expectNoFaults);

const dialog = page.getByRole('dialog');
const press = (name: string, within = page.locator('body')) =>
  within.getByRole('button', { name, exact: true }).first().click();

async function submit(opener: string, values: Record<string, string>, button: string) {
  await press(opener);
  for (const [label, value] of Object.entries(values))
    await dialog.getByLabel(label, { exact: true }).fill(value);
  await press(button, dialog);
}

await page.goto(await ownerLink(tenon.services, tenon.accountId));
for (const [label, value] of Object.entries({
  Name: 'Olga',
  Email: 'olga@example.test',
  Password: 'a long enough password',
})) {
  await page.getByLabel(label, { exact: true }).fill(value);
}
await press('Create the owner');

test('an endpoint is added, tested, sent to again, given a new secret, changed and deleted', async () => {
  await page.getByRole('link', { name: 'Webhooks' }).click();
  await submit('Add endpoint', { URL: 'http://hooks.example.test:81/' }, 'Add');
  await dialog.getByRole('alert').waitFor();
  await expectAccessible(page);
  await dialog.getByLabel('URL').fill('https://hooks.example.test/tenon');
  await press('Add', dialog);
  const first = await dialog.locator('pre').textContent();
  await press('Done');
  await submit('New secret', {}, 'Replace');
  const second = await dialog.locator('pre').textContent();
  await press('Done');

  await submit('Test', {}, 'Send');
  await expect
    .poll(async () => (await press('Refresh'), page.getByRole('cell', { name: 'Delivered' }).count()))
    .toBe(1);
  await press('Details');
  await dialog.getByText('HTTP 200').waitFor();
  await expectAccessible(page);
  await press('Send again');
  await expect.poll(() => receiver.requests.length).toBe(2);
  const { body, headers } = receiver.requests[1];
  expect(second).not.toBe(first);
  for (const secret of [first, second])
    expect(verifyWebhook(secret, body, headers).type).toBe('webhook.test');

  await page.getByRole('link', { name: 'Endpoints' }).click();
  await press('Edit');
  for (const name of [/^response\.finished/, /^On/]) await dialog.getByRole('checkbox', { name }).uncheck();
  await press('Save');
  await page.getByRole('cell', { name: 'Off' }).waitFor();
  await expectAccessible(page);
  expect(await tenon.owner.webhooks.list({})).toMatchObject([
    { enabled: false, events: ['setup.saved', 'version.published', 'connection.reconnect_needed'] },
  ]);
  await submit('Delete', {}, 'Delete');
  await page.getByText('No endpoints yet').waitFor();
});

test('a user and then their tenant are exported and deleted', async () => {
  for (const id of ['ada', 'bob']) await agent.create({ input: `marker-${id}`, end_user: { id } });
  async function exported(opener: string, values: Record<string, string>) {
    const [download] = await Promise.all([page.waitForEvent('download'), submit(opener, values, 'Export')]);
    const lines = (await text(await download.createReadStream())).trimEnd().split('\n');
    await page.getByText(`Exported ${lines.length} records`).waitFor();
    const turns = lines.map((line) => JSON.parse(line)).filter(({ type }) => type === 'turn');
    return [
      download.suggestedFilename(),
      ...turns.map(({ data }) => /marker-\w+/.exec(JSON.stringify(data))[0]),
    ];
  }
  await page.goto(`${tenon.url}/tenants/acme/data`);
  expect(await exported('Export a user', { 'User id': 'ada' })).toEqual(['acme-ada.jsonl', 'marker-ada']);
  await submit('Delete a user', { 'User id': 'ada' }, 'Delete');
  await page.getByText('Nothing is stored any more').waitFor();
  await expectAccessible(page);
  expect(await exported('Export the tenant', {})).toEqual(['acme.jsonl', 'marker-bob']);

  await submit('Delete the tenant', { 'Type acme to confirm': 'acm' }, 'Delete');
  await dialog.getByRole('alert').waitFor();
  await dialog.getByLabel('Type acme to confirm').fill('acme');
  await press('Delete', dialog);
  await page.getByText('No tenants yet').waitFor();
  expect(await tablesHolding(tenon.services.db, 'marker-')).toEqual([]);
});
