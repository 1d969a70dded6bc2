import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { expectAccessible } from '../support/pages.ts';
import { dictate, MARKDOWN, search, startChatHost } from './chat-host.ts';

let site: Awaited<ReturnType<typeof startChatHost>>;
beforeAll(async () => void (site = await startChatHost()));
afterAll(() => site.stop());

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
    const { page, say, field, logged } = await site.visit();
    await say('x'.repeat(40_000));
    await page.getByRole('alert').getByText('too long').waitFor();
    expect(await field.inputValue()).toHaveLength(40_000);
    await expect.poll(() => logged.join()).toContain('at most 32768 characters');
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
    expect(await page.locator('tenon-chat[open]').count()).toBe(1);
    await page.keyboard.press('Escape');
    await page.locator('tenon-chat[open]').waitFor({ state: 'detached' });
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
