import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { publishAgent } from '../support/agents.ts';
import { expectAccessible } from '../support/pages.ts';
import { dictate, startChatHost } from './chat-host.ts';

let site: Awaited<ReturnType<typeof startChatHost>>;
beforeAll(async () => void (site = await startChatHost()));
afterAll(() => site.stop());

const search = {
  toolCalls: [{ name: 'search_homes', arguments: { regions: ['Zamalek'], maximum: 250_000 } }],
};
const book = (input: unknown) => ({ name: 'book_viewing', arguments: input });
const MARKDOWN =
  '## Two homes\n\n| Home | Price |\n|---|--:|\n| **Loft** | 185 |\n\n```sh\necho "<b>"\n```\n\n- one\n- two';

describe('mounting', () => {
  test('a user without access gets no launcher and no chat code, until access is given', async () => {
    const agentId = await publishAgent(site.tenon.owner, { ...site.definition, access: ['bob@acme.test'] });
    const { page, requests, button } = await site.visit({ options: { agentId }, isOpen: false });
    expect(await page.evaluate(async () => (await host.mounted).available)).toBe(false);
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

describe('recovery', () => {
  test('a reload carries on in mid-answer, and Stop then cancels the model call', async () => {
    const { page, say, expectText, button, log } = await site.visit();
    const answer = dictate();
    site.model.queue.push(answer.reply);
    await say('Tell me');
    answer.write('First half, ');
    await expectText('First half,');
    await page.reload();
    await expectText('First half,');
    answer.write('second half');
    await expectText('First half, second half');
    await button('Stop').click();
    await expectText('Stopped');
    await site.model.requests[0].closed;
    expect(site.model.requests).toHaveLength(1);
    expect((await log.innerText()).match(/Tell me|First half/g)).toEqual(['Tell me', 'First half']);
  });

  test('a turn whose reply was lost is sent again unchanged, through errors and a reload, and runs once', async () => {
    const { page, say, expectText, log, idle } = await site.visit();
    await say('Before');
    await expectText('Hello.');
    const sent: string[] = [];
    let isBroken = true;
    await page.route('**/responses', async (route) => {
      sent.push(route.request().headers()['idempotency-key'] + route.request().postData());
      if (!isBroken) return route.continue();
      if (sent.length === 1) return route.fetch().then(() => route.abort());
      await route.fulfill({ status: 409, json: { error: { code: 'CONVERSATION_BUSY' } } });
    });
    site.model.queue.push('Only once.');
    await page.evaluate(() => (host.selected = 'frozen'));
    await say('Do it');
    await expectText('Reconnecting');
    await expect.poll(() => sent.length).toBeGreaterThan(1);
    page.once('load', () => (isBroken = false));
    await page.reload();
    await expectText('Only once.');
    await idle();
    expect(new Set(sent).size).toBe(1);
    expect(site.model.requests).toHaveLength(2);
    expect((await log.innerText()).match(/Do it|Only once|Reconnecting/g)).toEqual(['Do it', 'Only once']);
  });

  test('a stream that breaks goes on from its position', async () => {
    const { page, say, expectText, requests } = await site.visit();
    await page.route('**/responses', async (route) => {
      const response = await route.fetch();
      const events = (await response.text()).split('\n\n');
      const kept = events.slice(0, events.findIndex((event) => event.includes('output_text.delta')) + 1);
      await route.fulfill({ response, body: `${kept.join('\n\n')}\n\n` });
    });
    site.model.queue.push({ text: ['One, ', 'two.'] });
    await say('Count');
    await expect.poll(() => requests.join()).toMatch(/starting_after=\d/);
    await expectText('One, two.');
  });

  test('a message written offline waits, and goes out when the network returns', async () => {
    const { page, context, say, expectText, button } = await site.visit();
    await page.clock.install();
    await context.setOffline(true);
    const gaveUp = () => page.clock.fastForward(10_000).then(() => button('Try again').count());
    await say('Never mind');
    await expect.poll(gaveUp).toBe(1);
    await button('Stop').click();
    expect(await page.getByRole('textbox').inputValue()).toBe('Never mind');

    await say('Anyone there?');
    await expect.poll(gaveUp).toBe(1);
    await context.setOffline(false);
    await expectText('Hello.');
    expect(site.model.requests).toHaveLength(1);
  });

  test('a refused message returns to the field', async () => {
    const { page, say, field } = await site.visit();
    await say('x'.repeat(40_000));
    await page.getByRole('alert').getByText('too long').waitFor();
    expect(await field.inputValue()).toHaveLength(40_000);
  });
});

describe('the panel', () => {
  test('starts new conversations, and reopens and deletes past ones', async () => {
    const { page, say, expectText, button, idle } = await site.visit();
    await say('The first topic');
    await expectText('Hello.');
    await idle();
    await button('New conversation').click();
    site.model.queue.push({ text: 'Working', after: 'hang' });
    await say('The second topic');
    await expectText('Working');
    expect(site.model.requests[1].raw).not.toContain('first topic');
    await page.evaluate(async () => (await host.mounted).resetConversation());
    await site.model.requests[1].closed;

    await button('Past conversations').click();
    await button('Delete: The second topic').click();
    await expectAccessible(page);
    await button('Delete').click();
    await expect.poll(() => page.getByRole('listitem').count()).toBe(1);
    await page.getByRole('button', { name: /^The first topic/ }).click();
    await expectText('Hello.');
  });

  test('takes images by pick, paste and drop, and refuses other files', async () => {
    const { page, say, expectText, field, button } = await site.visit();
    const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 40, height: 40 } });
    await page.locator('input[type=file]').setInputFiles([
      { name: 'picked.jpg', mimeType: 'image/jpeg', buffer },
      { name: 'notes.png', mimeType: 'image/png', buffer: Buffer.from('text') },
    ]);
    await page.getByRole('alert').getByText('Attach up to 8').waitFor();
    await field.evaluate(
      (element, bytes) => {
        const holding = (name: string) => {
          const data = new DataTransfer();
          data.items.add(new File([new Uint8Array(bytes)], name, { type: 'image/png' }));
          return data;
        };
        element.dispatchEvent(
          new ClipboardEvent('paste', { clipboardData: holding('pasted.png'), bubbles: true }),
        );
        for (const name of ['dropped.png', 'unwanted.png'])
          element.dispatchEvent(new DragEvent('drop', { dataTransfer: holding(name), bubbles: true }));
      },
      [...buffer],
    );
    await expect.poll(() => page.locator('canvas').count()).toBe(4);
    await button('Remove unwanted.png').click();
    await say('What are these?');
    await expectText('Hello.');
    expect(site.model.requests[0].raw.match(/data:image\/\w+/g)?.toSorted()).toEqual([
      'data:image/jpeg',
      'data:image/png',
      'data:image/png',
    ]);
    await page.reload();
    await expectText('dropped.png');
  });

  test('works by keyboard, and an Enter that confirms an IME candidate does not send', async () => {
    const { page, context, field, button, expectText } = await site.visit({ isOpen: false });
    await page.evaluate(() => document.addEventListener('keydown', ({ key }) => (host.heard = key)));
    await button('Open chat').press('Enter');
    await field.waitFor();
    const browser = await context.newCDPSession(page);
    await browser.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
    await browser.send('Input.dispatchKeyEvent', {
      type: 'rawKeyDown',
      key: 'Enter',
      windowsVirtualKeyCode: 229,
    });
    await browser.send('Input.insertText', { text: '日本' });
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('/');
    expect(await field.inputValue()).toBe('日本\n/');
    expect(await page.evaluate(() => host.heard)).toBeUndefined();
    await page.keyboard.press('Enter');
    await expectText('Hello.');
    await page.keyboard.press('Escape');
    await field.waitFor({ state: 'hidden' });
    expect(await button('Open chat').evaluate((element) => element.matches(':focus'))).toBe(true);
  });

  test('in 200 messages, a stream touches only its own turn and does not fight scrolling up', async () => {
    const { page, say, expectText, log, button, idle } = await site.visit();
    site.model.queue.push(MARKDOWN);
    await say('Again');
    await expectText('two');
    await idle();
    // One real turn stands for a hundred, which would take the server a while to run.
    await page.route('**/conversations/get', async (route) => {
      const response = await route.fetch();
      const {
        turns: [turn],
        ...rest
      } = await response.json();
      const turns = Array.from({ length: 100 }, (_, index) => ({
        ...turn,
        response: { ...turn.response, id: `r${index}` },
      }));
      await route.fulfill({ response, json: { ...rest, turns } });
    });
    await page.reload();
    await expect.poll(() => log.locator('.turn').count()).toBe(100);
    const answer = dictate();
    site.model.queue.push(answer.reply);
    await say('More');
    answer.write('Start\n\n'.repeat(30));
    await expectText('Start');
    const gap = () =>
      log.evaluate((element) => element.scrollHeight - element.clientHeight - element.scrollTop);
    await expect.poll(gap).toBeLessThan(2);

    const top = await log.evaluate((element) => {
      const last = element.querySelector('.turn:last-child');
      const watch = new MutationObserver(
        (changes) => (host.strays ||= changes.some(({ target }) => !last.contains(target))),
      );
      watch.observe(element, { subtree: true, childList: true, characterData: true, attributes: true });
      return (element.scrollTop -= 10);
    });
    answer.write(`${'More\n\n'.repeat(30)}The end`);
    await expectText('The end');
    expect(await log.evaluate((element) => [element.scrollTop, host.strays])).toEqual([top, false]);
    await button('Go to the latest message').click();
    await expect.poll(gap).toBeLessThan(2);
    answer.end();
  });

  test("fills a phone's screen, right to left, in the page's language", async () => {
    const context = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };
    const { page, button } = await site.visit({
      path: '/?lang=ar',
      context,
      options: { strings: { greeting: 'أهلاً' } },
    });
    await page.getByRole('heading', { name: 'أهلاً' }).waitFor();
    expect(await page.locator('dialog:modal').boundingBox()).toEqual({ x: 0, y: 0, width: 390, height: 780 });
    expect((await button('إرسال').boundingBox())!.x).toBeLessThan(50);
    await expectAccessible(page);
    await page.evaluate(() => (document.documentElement.lang = 'he'));
    await button('סגירת הצ׳אט').click();
    await page.locator('dialog').waitFor({ state: 'hidden' });
  });

  test("sits inline, dark and in the host's colour, untouched by the host's styles", async () => {
    const { page, say, expectText, log, field, button } = await site.visit({
      options: { container: '#inline', theme: 'dark' },
    });
    site.model.queue.push(search, `${MARKDOWN} [a link](/a)`);
    await say('Homes');
    await expectText('Filters applied');
    await expectAccessible(page);
    expect(await page.getByRole('region').boundingBox()).toEqual(await page.locator('#inline').boundingBox());
    const style = (locator, name: string) =>
      locator.evaluate((element, property) => getComputedStyle(element)[property], name);
    expect(await style(log.locator('p').first(), 'color')).toBe('rgb(237, 237, 241)');
    expect(await style(log, 'textTransform')).toBe('none');
    await page.evaluate(() => document.body.style.setProperty('--tenon-accent', 'rgb(0, 200, 100)'));
    await field.fill('x');
    await expect.poll(() => style(button('Send'), 'backgroundColor')).toBe('rgb(0, 200, 100)');
  });
});
