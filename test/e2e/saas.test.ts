import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '../../infra/package-root.ts';
import { launchBrowser } from '../support/browser.ts';
import { builderOn } from '../support/builder.ts';
import { startModelServer } from '../support/model-server.ts';
import { expectAccessible, openPage } from '../support/pages.ts';
import { createInstallation } from '../support/stack.ts';

const SECRET = 'helpdesk-sample-key';

/** What `npm run example` runs. Resolves with a function that stops it. */
async function startExample(settings) {
  const { PATH, HOME, NODE_COMPILE_CACHE } = process.env;
  const child = spawn(process.execPath, [join(packageRoot, 'examples/saas/start.ts')], {
    env: { PATH, HOME, NODE_COMPILE_CACHE, ...settings },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  const stop = async () => void (child.kill(), await exited);
  onTestFinished(stop);
  await new Promise((resolve, reject) => {
    child.stdout.on('data', (text) => text.includes('Tally is ready') && resolve(text));
    void exited.then(() => reject(new Error('The example did not start.')));
  });
  return stop;
}

async function signIn(browser, address: string, name: string) {
  const { page, faults } = await openPage(browser);
  await page.goto(address);
  await page.getByRole('button', { name }).waitFor();
  await expectAccessible(page);
  await page.getByRole('button', { name }).click();
  await page.getByRole('button', { name: 'Open chat' }).waitFor();
  const log = page.getByRole('log');
  return {
    page,
    faults,
    log,
    rows: () => page.locator('main tbody tr').allInnerTexts(),
    async ask(text: string) {
      const field = page.getByRole('textbox', { name: 'Write a message' });
      if (!(await field.isVisible())) await page.getByRole('button', { name: 'Open chat' }).click();
      await page.getByRole('button', { name: 'Send', exact: true }).waitFor();
      await field.fill(text);
      await field.press('Enter');
    },
  };
}

test(
  "a tenant's imported API becomes an approved action of its agent, unseen by the other tenant",
  { timeout: 400_000 },
  async () => {
    const [installation, model, browser] = await Promise.all([
      createInstallation(),
      startModelServer(),
      launchBrowser(),
    ]);
    onTestFinished(
      async () => void (await Promise.all([browser.close(), model.close(), installation.drop()])),
    );
    const [PORT, TENON_PORT] = [await getPort({ host: '127.0.0.1' }), await getPort({ host: '127.0.0.1' })];
    const settings = { ...installation.environment, PORT, TENON_PORT };
    const address = `http://127.0.0.1:${PORT}`;

    // With no model, tools can be built, and the rest says what to set.
    const stop = await startExample(settings);
    const builder = await signIn(browser, address, 'Ada');
    const tools = builderOn(builder.page);
    await builder.page.getByRole('link', { name: 'Custom tools' }).click();
    await builder.page.getByText('TENON_MODEL').first().waitFor();
    await tools.importApi('https://helpdesk.example.test/openapi.yaml');
    await tools.setUp({ Key: SECRET });
    await tools.passTest('List tickets');
    await tools.passTest('Open a ticket');
    await tools.passTest('Close a ticket', { ID: '2' });
    await tools.publish();
    await expectAccessible(builder.page);
    await builder.ask('Hello');
    await builder.page.getByText('has no model yet').first().waitFor();
    await builder.page.close();
    await stop();

    await startExample({ ...settings, ...model.settings() });
    const ada = await signIn(browser, address, 'Ada');
    const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });
    const repeatResult = ({ results }) => `Result: \`${results.at(-1).output}\``;

    model.queue.push(call('search_invoices', { status: 'overdue' }), 'Three are overdue.');
    await ada.ask('Which invoices are overdue?');
    await ada.log.getByRole('link', { name: 'Harbor Coffee' }).waitFor();
    await expect.poll(ada.rows).toHaveLength(3);
    expect(await ada.page.getByLabel('Status').inputValue()).toBe('overdue');

    model.queue.push(call('mark_invoice_paid', { number: 'AC-1001' }), 'It is paid.');
    await ada.ask('Mark the first as paid');
    await ada.log.getByRole('button', { name: 'Approve' }).click();
    await expect.poll(ada.rows).toHaveLength(2);

    model.queue.push(call('createTicket', { body: { subject: 'Chase AC-1007' } }), repeatResult);
    await ada.ask('Open a ticket about AC-1007');
    await ada.log.getByRole('definition').getByText('Chase AC-1007').waitFor();
    await expectAccessible(ada.page);
    await ada.log.getByRole('button', { name: 'Approve' }).click();
    // The helpdesk starts with one ticket, so this id shows that the write was sent once.
    await ada.log.getByText('{"id":2,"subject":"Chase AC-1007","status":"open"}').waitFor();
    expect(model.requests.map(({ raw }) => raw).join()).not.toContain(SECRET);

    const grace = await signIn(browser, address, 'Grace');
    model.queue.push(call('search_invoices', {}), repeatResult);
    await grace.ask('List everything');
    await grace.log.getByText(/Result:.*GX-1001/).waitFor();
    expect(model.requests.at(-1)!.tools.map(({ name }) => name)).toEqual([
      'search_invoices',
      'mark_invoice_paid',
    ]);
    expect(model.requests.at(-1)!.raw + (await grace.rows())).not.toContain('AC-100');
    await grace.page.getByRole('button', { name: 'Past conversations' }).click();
    await expect
      .poll(() => grace.page.getByRole('dialog').getByRole('listitem').allInnerTexts())
      .toEqual([expect.stringContaining('List everything')]);
    await grace.page.getByRole('link', { name: 'Custom tools' }).click();
    await builderOn(grace.page)
      .text(/No tools yet/)
      .waitFor();

    expect([...builder.faults, ...ada.faults, ...grace.faults, ...model.refusals]).toEqual([]);
  },
);
