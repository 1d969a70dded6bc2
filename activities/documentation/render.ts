import { realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Browser, Route } from 'playwright-core';
import which from 'which';
import { TenonError } from '../../sdk/contracts/error.ts';
import { isDescriptionUrl } from './description-urls.ts';
import { follow } from './download.ts';
import type { DocumentationServices } from './types.ts';

const RENDER_MS = 40_000;
const SETTLE_MS = 10_000;
const MAX_REQUESTS = 150;
const MAX_BYTES = 64 * 1024 * 1024;
const MAX_BROWSERS = 2;
const NEEDED = new Set(['document', 'script', 'xhr', 'fetch']);

/** What Debian's launcher script and the browser itself read. */
const BROWSER_FILES = [
  '/bin',
  '/usr/bin',
  '/usr/share',
  '/etc/chromium.d',
  '/etc/fonts',
  '/etc/alternatives',
];

const FLAGS = [
  '--headless',
  '--remote-debugging-pipe',
  '--no-startup-window',
  '--user-data-dir=/tmp/profile',
  // Chromium's own sandbox cannot start inside bubblewrap's, which takes its place.
  '--no-sandbox',
  '--no-first-run',
  '--disable-gpu',
  '--disable-dev-shm-usage',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-extensions',
  '--js-flags=--max-old-space-size=512',
];

export interface Rendering {
  html: string;
  /** What the page's scripts asked for that may be an OpenAPI file. */
  descriptionUrls: string[];
}

function failed(why: string): TenonError {
  return new TenonError('DOCUMENTATION_RENDER_FAILED', `The page needs JavaScript, and ${why}.`);
}

/** The browser has no network of its own. Without confinement that could not be promised, so none starts. */
async function launch({ settings, confinement }: DocumentationServices): Promise<Browser> {
  const found = await which(settings.TENON_CHROMIUM, { nothrow: true });
  if (!found) throw failed('this server has no Chromium. Install it, or set TENON_CHROMIUM');
  if (!confinement.active) throw failed('this server cannot confine a browser. Install bubblewrap');
  const program = await realpath(found);
  const readable = [...BROWSER_FILES, dirname(program)];
  const { file, args } = confinement.confine({ file: program, args: FLAGS }, { readable });
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: file,
    args,
    ignoreDefaultArgs: true,
    env: { HOME: '/tmp', PATH: '/usr/bin:/bin' },
    timeout: RENDER_MS,
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
}

/** Answers the page's requests through the egress client: reads only, without cookies, and within a budget. */
function createRelay(
  { egress }: DocumentationServices,
  signal: AbortSignal,
  descriptionUrls: string[],
): (route: Route) => Promise<void> {
  let [requests, bytes] = [0, 0];
  async function relay(route: Route): Promise<void> {
    const request = route.request();
    const isNeeded = request.method() === 'GET' && NEEDED.has(request.resourceType());
    if (!isNeeded || ++requests > MAX_REQUESTS || bytes > MAX_BYTES) return route.abort();
    const { status, headers, body, url } = await follow(
      egress.tenant,
      request.url(),
      signal,
      request.headers().accept,
    );
    bytes += body.length;
    if (isDescriptionUrl(url) || /["\n]?(?:openapi|swagger)"?\s*:/.test(body.subarray(0, 200).toString()))
      descriptionUrls.push(url);
    await route.fulfill({
      status,
      body,
      contentType: headers['content-type'],
      headers: { 'access-control-allow-origin': '*' },
    });
  }
  return (route) => relay(route).catch(() => route.abort().catch(() => {}));
}

async function load(
  browser: Browser,
  services: DocumentationServices,
  url: string,
  signal: AbortSignal,
): Promise<Rendering> {
  const descriptionUrls: string[] = [];
  const context = await browser.newContext({ serviceWorkers: 'block', acceptDownloads: false });
  await context.route('**/*', createRelay(services, signal, descriptionUrls));
  const page = await context.newPage();
  await page.goto(url, { waitUntil: 'domcontentloaded', timeout: 0 });
  // A page that never falls quiet, or never shows much, is read as it stands.
  await Promise.allSettled([
    page.waitForLoadState('networkidle', { timeout: SETTLE_MS }),
    page.waitForFunction('document.body.innerText.trim().length > 200', undefined, {
      timeout: SETTLE_MS / 2,
      polling: 100,
    }),
  ]);
  return { html: await page.content(), descriptionUrls };
}

async function renderNow(
  services: DocumentationServices,
  url: string,
  outer: AbortSignal,
): Promise<Rendering> {
  const finished = new AbortController();
  const signal = AbortSignal.any([outer, finished.signal, AbortSignal.timeout(RENDER_MS)]);
  let browser: Browser | undefined;
  let closing: Promise<void> | undefined;
  // Only the first call of `close` waits for the process to end.
  const close = (): Promise<void> | undefined => (closing ??= browser?.close().catch(() => {}));
  signal.addEventListener('abort', close);
  try {
    signal.throwIfAborted();
    browser = await launch(services);
    signal.throwIfAborted();
    return await load(browser, services, url, signal);
  } catch (error) {
    if (error instanceof TenonError) throw error;
    if (!browser && !signal.aborted) services.log.warn({ error }, 'Chromium did not start');
    throw failed(signal.aborted ? 'it did not finish loading in time' : 'the browser could not show it');
  } finally {
    finished.abort();
    await close();
  }
}

const running = new Set<Promise<unknown>>();

/** The page as its scripts leave it. Each page gets a browser of its own, and few run at once. */
export async function render(
  services: DocumentationServices,
  url: string,
  signal: AbortSignal,
): Promise<Rendering> {
  while (running.size >= MAX_BROWSERS) await Promise.race(running);
  const rendering = renderNow(services, url, signal);
  const slot: Promise<unknown> = rendering.catch(() => {}).finally(() => running.delete(slot));
  running.add(slot);
  return rendering;
}
