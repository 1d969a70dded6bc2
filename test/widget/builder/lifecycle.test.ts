import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { startHelpdesk } from '../../../examples/helpdesk/api.ts';
import { parseJson } from '../../../sdk/index.ts';
import { launchBrowser } from '../../support/browser.ts';
import { expectAccessible } from '../../support/pages.ts';
import { startTenon } from '../../support/stack.ts';
import {
  API_HOST,
  API_SECRET,
  artifactOf,
  computationOf,
  createDraft,
  everyCapability,
  publishTool,
  resourceOf,
} from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';
import { orderSchema, wideDescription } from './samples.ts';
import { startHost } from './host.ts';

const KEY = 'the-helpdesk-key';
const description = readFileSync('examples/helpdesk/openapi.yaml', 'utf8');
const helpdesk = await startHelpdesk(KEY);
const docs = await startUpstream(['docs.example.test'], (_request, response) => response.end(description));
const api = await startUpstream([API_HOST]);
const [tenon, browser] = await Promise.all([
  startTenon({ TENON_TENANT_ROUTES: `${docs.routes},${api.routes},helpdesk.example.test=${helpdesk.url}` }),
  launchBrowser(),
]);
const host = await startHost(tenon, browser);
afterAll(() =>
  Promise.all([
    browser.close(),
    host.close(),
    tenon.stop(),
    docs.close(),
    api.close(),
    helpdesk[Symbol.asyncDispose](),
  ]),
);
await tenon.owner.define({ key: 'tools', capabilities: everyCapability });

test('a customer imports an API, sets it up, tests and publishes it, and no secret passes through the host page', async () => {
  const { page, builder, faults, changes } = await host.visit('acme');
  const traffic: string[] = [];
  page.on('request', (request) => traffic.push(request.url(), request.postData() ?? ''));
  await builder.text('No tools yet').waitFor();
  await expectAccessible(page);
  await builder.readDescription('docs.example.test/openapi.yaml');
  await expectAccessible(page);
  await builder.button('Import 3 tools').click();
  await builder.text('helpdesk.example.test').waitFor();
  await expectAccessible(page);

  await builder.button('Publish').click();
  await page.getByText('0 of 3 tests passed').waitFor();
  await expectAccessible(page);
  await builder.confirm('Go to setup');
  await builder.saveSetup({ Key: KEY });
  await builder.button('Test connection').click();
  await builder.text('The connection works.').waitFor();
  await expectAccessible(page);

  await builder.passTest('List tickets');
  await builder.text('The invoice has the wrong address').waitFor();
  await expectAccessible(page);
  await builder.chooseTool('Close a ticket');
  await builder.field('ID').fill('99');
  await builder.button('Run test').click();
  await builder.text('It says: “There is no such ticket.”').waitFor();
  await builder.text('Error details').click();
  await builder.text('"There is no such ticket."').waitFor();
  await expectAccessible(page);
  await builder.passTest('Open a ticket', { Subject: 'Printer on fire' });
  await builder.passTest('Close a ticket', { ID: '2' });
  await builder.publish();

  const [published] = await tenon.owner.use('tools').list({ tenantId: 'acme' });
  expect(published).toMatchObject({ version: 1, metadata: { name: 'Helpdesk' } });
  expect(await changes()).toEqual(['published']);
  expect(await builder.button('Publish').count()).toBe(0);
  expect(traffic.join()).not.toContain(KEY);
  expect(traffic.join()).not.toContain('editor.js');
  expect(faults).toEqual([]);
});

test('on a phone, operations are picked from 600 in a UTF-16 file, within the limit, and the reads are tested at once', async () => {
  const { page, builder, faults } = await host.visit('wide', {
    viewport: { width: 375, height: 720 },
    colorScheme: 'dark',
    hasTouch: true,
  });
  await builder.button('New tool').click();
  await builder.root.getByRole('radio', { name: 'Describe it' }).check();
  await builder.text('TENON_MODEL').waitFor();
  await expectAccessible(page);
  await builder.root.getByRole('radio', { name: 'Import an API' }).check();
  await builder.tab('Paste');
  await builder.field('API description').fill('<html>Sign in</html>');
  await builder.button('Read description').click();
  await builder.root.getByRole('alert').waitFor();
  await builder.tab('File');
  await builder.field('Choose or drop a file').setInputFiles({
    name: 'wide.json',
    mimeType: 'application/json',
    buffer: Buffer.from(`\uFEFF${wideDescription(300)}`, 'utf16le'),
  });
  await builder.button('Read description').click();

  await builder.button('Pick all 600').click();
  await builder.text('The limit is 10, so take out 590.').waitFor();
  expect(await builder.button('Import 600 tools').isDisabled()).toBe(true);
  expect(await builder.root.getByRole('checkbox').count()).toBe(100);
  await builder.button('Clear').click();
  await builder.field('Search 600 operations').fill('CAFÉ 77');
  await builder.field('Kind').selectOption('Reads');
  await builder.button('Pick all 3').click();
  await builder.field('API address').fill(`https://${API_HOST}`);
  await expectAccessible(page);
  await builder.button('Import 3 tools').click();
  await builder.setUp({});
  await builder.tab('Test');
  await builder.button('Test 3 read-only tools').click();
  await builder.text('Every test has passed.').waitFor();
  expect(api.requests.slice(-3).map(({ url }) => url.pathname)).toEqual([
    '/things/77',
    '/things/177',
    '/things/277',
  ]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);

  await builder.tab('Settings');
  await builder.button('Import again').click();
  await builder.tab('Paste');
  await builder.field('API description').fill(wideDescription(80));
  await builder.button('Read description').click();
  await builder.field('API address').fill(`https://${API_HOST}`);
  await builder.button('Import 1 tool').click();
  await builder.root.getByRole('listitem').filter({ hasText: 'RemovedThe tool “Read café 277”' }).waitFor();
  await expectAccessible(page);
  expect(faults).toEqual([]);
});

test('the test form explains faults at their fields, keeps edits, and previews a write exactly as entered', async () => {
  await tenon.owner.define({ key: 'orders', capabilities: everyCapability, allowWritePreview: true });
  const { authoring } = tenon.owner.use('orders');
  const testing = { userInputs: [{ path: '/customerId', instructions: 'Copy it from your test account.' }] };
  const resources = [
    resourceOf('write', { name: 'Place order', inputSchema: orderSchema, testing }),
    resourceOf('read', { readOnly: true }),
  ];
  const { implementationId } = await authoring.submit({
    tenantId: 'acme',
    artifact: artifactOf({ extensionKey: 'orders', resources }),
  });
  await authoring.setup({
    tenantId: 'acme',
    implementationId,
    expectedRevision: 1,
    secrets: { apiKey: API_SECRET },
    approvePermissions: true,
  });
  const sent = api.requests.length;
  const { page, builder, faults } = await host.visit('acme', { extensionKey: 'orders' });
  await builder.open('Example tools');
  await builder.button('Continue to testing').click();

  await builder.button('Run test').click();
  await builder.text('Fill this in. Copy it from your test account.').waitFor();
  await builder.text('Add at least 1 item.').waitFor();
  await expect
    .poll(() => builder.field('Customer ID').evaluate((input) => input.matches(':focus')))
    .toBe(true);
  await page.keyboard.type('9007199254740993');
  for (const sku of ['wrong', 'A-1']) {
    await builder.button('Add to Lines').click();
    await builder.field('Sku').last().fill(sku);
  }
  await builder.button('Remove item 1 of Lines').click();
  await builder.field('Price').pressSequentially('-1.50');
  await builder.text('Enter 0 or more.').waitFor();
  await builder.button('Add Address').click();
  await builder.field('Country').selectOption('FR');
  await builder.field('Rush').selectOption('No');
  await builder.field('Kind of Coupon').selectOption('Percent');
  await builder.field(/^Coupon/).fill('15');
  await builder.field('Extra').fill('{"gift": true}');
  await expectAccessible(page);
  await builder.field('Price').fill('1.50');
  await page.keyboard.press('Enter');

  await builder.chooseTool('read');
  await builder.tab('Review');
  await builder.tab('Test');
  await builder.chooseTool('Place order');
  await builder.button('Edit as JSON').click();
  const json = await builder.field('Input as JSON').inputValue();
  const metadata = { name: 'Order tools' };
  await authoring.submit({
    tenantId: 'acme',
    implementationId,
    artifact: artifactOf({ extensionKey: 'orders', resources, metadata }),
  });
  await builder.button('Reload').click();
  await builder.text('Order tools').waitFor();
  expect(await builder.field('Input as JSON').inputValue()).toBe(json);
  await builder.field('Input as JSON').fill(json.slice(0, -1));
  await builder.button('Edit as form').click();
  await builder.text('This is not valid JSON.').waitFor();
  await builder.field('Input as JSON').fill(json.replace('"web"', '"phone"'));
  await builder.button('Preview without sending').click();
  const preview = await builder.text(`POST https://${API_HOST}/write`).textContent();
  expect(parseJson(preview.split('\n').at(-1))).toEqual({
    customerId: 9007199254740993n,
    lines: [{ sku: 'A-1', price: 1.5 }],
    address: { country: 'FR' },
    rush: false,
    coupon: 15,
    extra: { gift: true },
    channel: 'phone',
  });
  expect(preview).not.toContain(API_SECRET);
  await expectAccessible(page);
  await builder.button('Accept this request').click();
  await builder.text('You accepted this request.').waitFor();
  expect((await authoring.draft({ tenantId: 'acme', implementationId })).tests).toMatchObject([
    { resource: 'write', ok: true },
  ]);
  expect(api.requests).toHaveLength(sent);
  expect(faults).toEqual([]);
});

test('code is edited, published, compared and rolled back, and the tool is then disabled and deleted', async () => {
  const { tools, target } = await publishTool(tenon.owner, {
    tenantId: 'coder',
    artifact: computationOf('export default () => "first";'),
  });
  const run = () =>
    tools.run(target).then(
      (result) => result.output ?? result.error.code,
      ({ code }) => code,
    );
  const { page, builder, faults, changes } = await host.visit('coder', { colorScheme: 'dark' });
  async function saveCode(code: string) {
    await builder.root.getByRole('textbox', { name: 'Code' }).press('ControlOrMeta+a');
    await page.keyboard.insertText(code);
    await builder.button('Save draft').click();
  }
  await builder.open('Example tools');
  await builder.tab('Code');
  await saveCode('export default (() => {');
  await builder.root.getByRole('alert').filter({ hasText: 'SyntaxError' }).waitFor();
  await expectAccessible(page);
  await saveCode('export default () => "second";');
  await builder.text('Unpublished changes').waitFor();
  await builder.tab('Test');
  await builder.button('Run test').click();
  await builder.button('Continue to publish').click();
  await builder.confirm('Publish now');
  await builder.text('Version 2 is published').waitFor();
  expect(await run()).toBe('second');

  await builder.tab('Versions');
  await builder.text('The code').waitFor();
  await builder.tab('JavaScript');
  expect(await builder.root.locator('.cm-deletedLine').textContent()).toBe('export default () => "first";');
  await expectAccessible(page);
  await builder.button('Roll back').click();
  await builder.confirm('Roll back');
  expect(await run()).toBe('first');
  await builder.root
    .getByRole('listitem')
    .filter({ hasText: /^Version 1.*Current$/ })
    .waitFor();
  expect(await builder.text('Version 2 is published').count()).toBe(0);

  await builder.tab('Versions');
  await page.keyboard.press('ArrowRight');
  await builder.text(/^Run$/).waitFor();
  await expectAccessible(page);
  await page.keyboard.press('End');
  await builder.button('Disable').click();
  await builder.confirm('Disable');
  expect(await run()).toBe('IMPLEMENTATION_DISABLED');
  await builder.button('Delete').click();
  await builder.confirm('Delete');
  await builder.text('No tools yet').waitFor();
  expect(await changes()).toEqual(['published', 'rolledBack', 'disabled', 'deleted']);
  expect(faults).toEqual([]);
});

test('a change that was made elsewhere is shown, and never published unseen', async () => {
  const artifact = computationOf('export default () => 1;');
  const { tools, target, expectedRevision } = await createDraft(tenon.owner, { tenantId: 'racer', artifact });
  await tools.authoring.test({ ...target, expectedRevision });
  const { page, builder } = await host.visit('racer');
  await builder.open('Example tools');
  await builder.button('Publish').click();
  const { draft } = await tools.authoring.submit({
    ...target,
    artifact: { ...artifact, code: 'export default () => 2;' },
  });
  await tools.authoring.test({ ...target, expectedRevision: draft.revision });
  await page.getByRole('button', { name: 'Publish now' }).click();
  await page.getByText('This tool was changed somewhere else').waitFor();
  expect((await tools.authoring.draft(target)).version).toBeNull();
});

test('a dead token is renewed once, a second mount replaces the first, and a failing backend can be retried', async () => {
  await createDraft(tenon.owner, { tenantId: 'renewer' });
  const { page, builder } = await host.visit('renewer');
  const tokens = () => host.tokens.filter(({ tenantId }) => tenantId === 'renewer');
  await builder.open('Example tools');
  await builder.button('Publish').waitFor();
  await tenon.owner.revokeKey({ id: tokens()[0].id });
  await builder.button('All tools').click();
  await builder.text('Your tools').waitFor();
  expect(tokens()).toHaveLength(2);

  await page.route('**/token?*', (route) => route.fulfill({ status: 401, json: {} }), { times: 1 });
  await page.evaluate('mount({ theme: "dark" }).then((widget) => { window.second = widget; })');
  await builder.text('Check that you are still signed in.').waitFor();
  await builder.button('Try again').click();
  await builder.text('Your tools').waitFor();
  expect(await builder.root.evaluate((root) => getComputedStyle(root).colorScheme)).toBe('dark');
  await page.evaluate('second.destroy()');
  expect(await page.locator('#tools').innerHTML()).toBe('');
});

test('a failure from an earlier visit is shown as text, and the failing tool can be removed', async () => {
  const resources = [resourceOf('broken'), resourceOf('sound')];
  const artifact = computationOf('export default () => { throw new Error("<img src=x> broke"); };', {
    resources,
  });
  const { tools, target, expectedRevision } = await createDraft(tenon.owner, {
    tenantId: 'remover',
    artifact,
  });
  await tools.authoring.test({ ...target, expectedRevision, resource: 'broken' });
  const { builder } = await host.visit('remover');
  await builder.open('Example tools');
  await builder.tab('Test');
  await builder.root.getByRole('alert').filter({ hasText: '<img src=x> broke' }).waitFor();
  await builder.button('Remove this tool').click();
  await builder.confirm('Remove');
  expect((await tools.authoring.draft(target)).resources).toMatchObject([{ key: 'sound' }]);
});
