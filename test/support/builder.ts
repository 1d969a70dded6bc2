import type { Page } from 'playwright-core';

/** The tool builder on a page, worked as a person works it. */
export function builderOn(page: Page) {
  const root = page.locator('.builder');
  const button = (name: string | RegExp) => root.getByRole('button', { name, exact: true });
  const field = (name: string | RegExp) => root.getByLabel(name).filter({ visible: true });
  const text = (shown: string | RegExp) => root.getByText(shown).filter({ visible: true }).first();
  const tab = (name: string) => root.getByRole('tab', { name: new RegExp(`^${name}`) }).click();
  const chooseTool = (name: string) =>
    root.getByRole('list', { name: 'Tools to test' }).getByRole('button', { name }).click();

  async function confirm(name: string) {
    await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  }

  /** Presses a button that opens one of Tenon's own pages. */
  async function openOtherTab(name: string | RegExp) {
    const opened = page.context().waitForEvent('page');
    await button(name).click();
    return opened;
  }

  async function readDescription(url: string) {
    await button('New tool').click();
    await root.getByRole('radio', { name: 'Import an API' }).check();
    await field('Address').fill(url);
    await button('Read description').click();
    await root.getByRole('list', { name: 'Operations' }).waitFor();
  }

  /** Fills in the secure page's fields, by label, and approves. */
  async function saveSetup(values: Record<string, string>) {
    const setup = await openOtherTab('Open secure setup');
    for (const [label, value] of Object.entries(values)) await setup.getByLabel(label).fill(value);
    await setup.getByLabel('I approve these permissions').check();
    await setup.getByRole('button', { name: 'Approve and save' }).click();
    await setup.getByRole('heading', { name: /saved/i }).waitFor();
    await setup.close();
    await root.getByText('Approved', { exact: true }).waitFor();
  }

  return {
    root,
    button,
    field,
    text,
    tab,
    chooseTool,
    confirm,
    openOtherTab,
    readDescription,
    saveSetup,
    open: (name: string) => root.getByRole('button', { name }).click(),
    /** Imports every operation of a small description. */
    async importApi(url: string) {
      await readDescription(url);
      await button(/^Import \d+ tool/).click();
      await button('Publish').waitFor();
    },
    async setUp(values: Record<string, string>) {
      await tab('Set up');
      await saveSetup(values);
    },
    /** Runs one of several tools, with its fields filled in by label, and waits for it to pass. */
    async passTest(name: string, values: Record<string, string> = {}) {
      await tab('Test');
      await chooseTool(name);
      for (const [label, value] of Object.entries(values)) await field(label).fill(value);
      await button('Run test').click();
      await text('Check that this is what you expected.').waitFor();
    },
    async publish() {
      await button('Publish').click();
      await confirm('Publish now');
      await text(/^Version \d+ is published/).waitFor();
    },
  };
}
