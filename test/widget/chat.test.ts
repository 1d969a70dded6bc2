import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { publishAgent } from '../support/agents.ts';
import { expectAccessible } from '../support/pages.ts';
import { dictate, MARKDOWN, search, startChatHost } from './chat-host.ts';

let site: Awaited<ReturnType<typeof startChatHost>>;
beforeAll(async () => void (site = await startChatHost()));
afterAll(() => site.stop());

const book = (input: unknown) => ({ name: 'book_viewing', arguments: input });

describe('mounting', () => {
  test('a user without access gets no launcher and no chat code, until access is given', async () => {
    const agentId = await publishAgent(site.tenon.owner, { ...site.definition, access: ['bob@acme.test'] });
    const { page, requests, button, logged } = await site.visit({ options: { agentId }, isOpen: false });
    expect(await page.evaluate(async () => (await host.mounted).available)).toBe(false);
    await expect.poll(() => logged.join()).toContain('ACCESS_DENIED');
    expect(requests.filter((url) => url.includes('chat.js'))).toEqual([]);

    await site.tenon.owner.agents.assign({ agentId, access: 'all' });
    await page.evaluate(async () => (await host.mounted).refresh());
    expect(await button('Open chat').count()).toBe(1);

    const refused = [
      { agentId: await publishAgent(site.tenon.owner, { allowedOrigins: ['https://elsewhere.test'] }) },
      { token: site.tenon.ownerKey },
      { claimedId: 'someone-else' },
      { claimedTenant: 'globex' },
    ];
    for (const attempt of refused) {
      const widget = await page.evaluate(({ token, claimedId, claimedTenant, ...options }) => {
        const authorization = {
          getAccessToken: () => token ?? currentToken(),
          getUserIdentity: () => claimedId && { id: claimedId },
          getClientIdentity: () =>
            claimedTenant && { headerName: 'x-tenon-tenant-id', headerValue: claimedTenant },
        };
        return host.mount({ ...options, authorization });
      }, attempt);
      expect(widget).toMatchObject({
        available: false,
        refusal: { code: expect.stringMatching(/^(?!UNAVAILABLE)/) },
      });
    }
  });

  test('a script tag alone gives a working chat, which stores no token', async () => {
    const { page, say, expectText, user } = await site.visit({ path: '/tag' });
    await say('Hi');
    await expectText('Hello.');
    const stored = await page.evaluate(() =>
      JSON.stringify([{ ...sessionStorage }, { ...localStorage }, document.cookie]),
    );
    expect(stored).toContain('conversationId');
    expect(stored).not.toContain(user.token);
  });

  test("mounting twice, from Tenon or the host's bundle, leaves one chat, and destroy leaves none", async () => {
    const { page } = await site.visit({ isOpen: false });
    await page.evaluate(async () => {
      const [first, second] = [host.mount(), host.mount({ loadChat: () => import('/bundled.js') })];
      (await first).destroy();
      host.second = await second;
    });
    expect(await page.locator('tenon-chat').count()).toBe(1);
    await page.evaluate(() => host.second.destroy());
    expect(await page.locator('tenon-chat').count()).toBe(0);
  });

  test('another user or tenant sees nothing of the previous transcript', async () => {
    const { page, say, expectText, log, user, idle, field } = await site.visit();
    await say('A secret of the first');
    await expectText('Hello.');
    user.token = await site.signIn();
    await say('A secret of the second');
    await expect.poll(() => site.model.requests.length).toBe(2);
    await expectText('Hello.');
    await idle();
    expect(site.model.requests[1].raw + (await log.innerText())).not.toContain('of the first');

    user.token = await site.signIn({ tenantId: 'globex' });
    await page.reload();
    await page.locator('.launcher').click();
    await expectText('How can I help?');

    await say('A secret of the third');
    await expectText('Hello.');
    await field.fill('Half a thought');
    user.token = '';
    await page.evaluate(async () => (await host.mounted).refresh());
    await page.getByText('Sign in again').waitFor();
    expect((await page.locator('dialog').textContent()) + (await field.inputValue())).not.toMatch(
      /secret|thought/,
    );
  });
});

describe('an answer', () => {
  test('streams as Markdown from a starter, and can be copied and rated', async () => {
    const { page, button, expectText, log } = await site.visit({ options: { starters: ['Compare homes'] } });
    await expectAccessible(page);
    const answer = dictate();
    site.model.queue.push(answer.reply);
    await page.evaluate(() => (host.selected = 'home-42'));
    await button('Compare homes').click();
    answer.write('Here is **what I');
    await log.locator('strong', { hasText: 'what I' }).waitFor();
    answer.write(` found**.\n\n${MARKDOWN}`);
    answer.end();
    await expectText('two');
    expect(site.model.requests[0].raw).toContain('home-42');
    expect(await log.getByRole('cell').allInnerTexts()).toEqual(['Loft', '185']);
    await expect.poll(() => page.getByRole('status').textContent()).toContain('Here is what I found.');

    await button('Copy').first().click();
    await button('Copied').waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('echo "<b>"');
    await Promise.all([page.waitForResponse(/feedback/), button('Good answer').click()]);
    await expectAccessible(page);
    await page.reload();
    expect(await button('Good answer').getAttribute('aria-pressed')).toBe('true');
  });

  test('stays text: no HTML, script link or fetched image', async () => {
    const { say, expectText, log } = await site.visit();
    site.model.queue.push(
      '<img src="https://outside.test/a.png"> <b>bold</b> [run](javascript:alert(1)) [data](data:text/html,x) ![chart](https://outside.test/b.png) end',
    );
    await say('<i>mine</i>');
    await expectText('end');
    expect(await log.innerText()).toMatch(/<i>mine<\/i>[^]*<b>bold<\/b>/);
    expect(await log.locator('img, b, i').count()).toBe(0);
    const links = await log
      .locator('a')
      .evaluateAll((all) => all.map((link) => `${link.protocol} ${link.rel}`));
    expect(new Set(links)).toEqual(new Set(['https: noreferrer']));
  });

  test('shows tool progress and cards, and trades filters with the page', async () => {
    const { page, say, expectText, log, field, idle } = await site.visit();
    const gate = Promise.withResolvers<void>();
    const found = site.api.answer;
    site.api.answer = (...given) => gate.promise.then(() => found(...given));
    site.model.queue.push(search, 'Two fit.');
    await say('Homes in Zamalek');
    await log.locator('.step:has(.spinner)', { hasText: 'Search homes' }).waitFor();
    gate.resolve();
    await expectText('Filters applied to the page');
    expect(await page.evaluate(() => host.filters)).toEqual({ regions: ['Zamalek'], maximum: 250_000 });
    expect(await log.getByRole('link', { name: 'Garden flat' }).getAttribute('href')).toBe(
      `${site.origin}/homes/h1`,
    );
    await expectAccessible(page);

    // The page's own change reaches the tool, and a change during the turn is not overwritten.
    await page.evaluate(() =>
      Object.assign(host, { filters: { regions: ['Maadi'], maximum: 9 }, revision: 7 }),
    );
    site.model.queue.push({ toolCalls: [{ name: 'search_homes' }] }, () =>
      page.evaluate(() => host.revision++).then(() => 'Again.'),
    );
    await say('And now?');
    await expectText('The filters were not applied');
    expect(JSON.parse(site.api.requests[1].body)).toEqual({ regions: ['Maadi'], maximum: 9 });

    await idle();
    await page.evaluate(() => (host.filters = {}));
    await say('With broken filters');
    await page.getByRole('alert').getByText('Refresh the page').waitFor();
    expect(await field.inputValue()).toBe('With broken filters');
    expect(site.model.requests).toHaveLength(4);
  });

  test('that fails keeps its lookups as evidence, also after a reload', async () => {
    const { page, say, expectText, button } = await site.visit({
      options: { imageOrigins: ['https://pictures.test/'] },
    });
    await page.route('https://pictures.test/*', (route) => route.fulfill({ status: 204 }));
    site.model.queue.push(search, { error: { status: 400 } });
    await say('Homes in Zamalek');
    await expectText('The answer is incomplete');
    await page.reload();
    await expectText('Matches: 12');
    expect(await page.locator('.cards img').getAttribute('src')).toBe('https://pictures.test/h1.png');
    await button('Try again').click();
    await expectText('Hello.');
  });

  test('that is blank can be asked for again', async () => {
    const { say, expectText, button } = await site.visit();
    site.model.queue.push({ reasoning: 'Hm.', text: '\n' });
    await say('Well?');
    await button('Try again').click();
    await expectText('Hello.');
  });

  test('offers the link that connects an account, in a new tab', async () => {
    const { page, say, expectText, idle } = await site.visit();
    await say('My calendar');
    await expectText('Hello.');
    await idle();
    await page.route('**/conversations/get', async (route) => {
      const response = await route.fetch();
      const json = await response.json();
      json.turns[0].response.connect_links = [{ label: 'Calendar', url: `${site.tenon.url}/connect#token` }];
      await route.fulfill({ response, json });
    });
    await page.reload();
    const link = await page
      .getByRole('link', { name: 'Connect' })
      .evaluate(({ href, target }) => [href, target]);
    expect(link).toEqual([`${site.tenon.url}/connect#token`, '_blank']);
  });

  test('keeps an approval in sight, below the cards, and names an untitled tool in words', async () => {
    const actions = site.definition.actions.map((action) => ({ ...action, title: undefined }));
    const agentId = await publishAgent(site.tenon.owner, { ...site.definition, actions });
    const { say, button, log } = await site.visit({ options: { agentId } });
    site.model.queue.push(search, { toolCalls: [book({ homeId: 1 })] });
    await say('Book the first');
    await button('Approve').waitFor();
    expect(await log.innerText()).toMatch(/Search homes[^]*Garden flat[^]*Book viewing/);
  });

  test('waits for each approval, and shows its exact arguments', async () => {
    const { page, say, expectText, button, field } = await site.visit();
    site.model.queue.push(
      {
        toolCalls: [
          book('{"homeId":9007199254740993,"note":"a\u202eb","guests":[{"full_name":"<b>Ada</b>"}]}'),
          book({ homeId: 2 }),
        ],
      },
      'Booked one.',
    );
    await say('Book both');
    await button('Approve').first().waitFor();
    await page.reload();
    await button('Approve').first().waitFor();
    expect((await page.locator('.arguments').first().innerText()).split('\n')).toEqual([
      'Home id',
      '9007199254740993',
      'Note',
      'a\\u{202e}b',
      'Guests',
      'Full name',
      '<b>Ada</b>',
    ]);
    await expectAccessible(page);
    await button('Approve').first().press('Enter');
    await expectText('Approved');
    expect(site.api.requests).toEqual([]);
    await button('Decline').press('Enter');
    await expectText('Booked one.');
    expect(site.api.requests.map(({ body }) => body)).toEqual([expect.stringContaining('9007199254740993')]);
    expect(await field.evaluate((element) => element.matches(':focus'))).toBe(true);
  });
});
