import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { startHelpdesk } from '../../../examples/helpdesk/api.ts';
import { launchBrowser } from '../../support/browser.ts';
import { expectAccessible } from '../../support/pages.ts';
import { startTenon } from '../../support/stack.ts';
import { everyCapability } from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';
import { startHost } from './host.ts';

const KEY = 'the-helpdesk-key';
const description = readFileSync('examples/helpdesk/openapi.yaml', 'utf8');
const helpdesk = await startHelpdesk(KEY);
const docs = await startUpstream(['docs.example.test'], (_request, response) => response.end(description));
const [tenon, browser] = await Promise.all([
  startTenon({ TENON_TENANT_ROUTES: `${docs.routes},helpdesk.example.test=${helpdesk.url}` }),
  launchBrowser(),
]);
const host = await startHost(tenon, browser);
afterAll(() =>
  Promise.all([browser.close(), host.close(), tenon.stop(), docs.close(), helpdesk[Symbol.asyncDispose]()]),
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
  await expectAccessible(page);

  await builder.passTest('List tickets');
  await builder.text('The invoice has the wrong address').waitFor();
  await expectAccessible(page);
  await builder.chooseTool('Close a ticket');
  await builder.field('ID').fill('99');
  await builder.button('Run test').click();
  await builder.text('Error details').click();
  await builder.text('There is no such ticket.').waitFor();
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
