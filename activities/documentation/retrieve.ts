import { TenonError } from '../../sdk/contracts/error.ts';
import { readPage } from './background.ts';
import { download } from './download.ts';
import { isSigned } from './links.ts';
import { nearbyUrls } from './nearby.ts';
import { render } from './render.ts';
import type { DocumentationServices, Page, Snapshot } from './types.ts';

const RETRIEVAL_MS = 90_000;
const MAX_DESCRIPTION_GUESSES = 6;
/** Less than this is a shell that scripts fill, or a notice. */
const FEWEST_CHARACTERS = 200;
const MAX_FORWARDS = 2;

type Open = (url: string) => Promise<Page>;

function isSubstantial(page: Page | undefined): boolean {
  return page !== undefined && page.text.length >= FEWEST_CHARACTERS;
}

/** For pages that were only worth a try. */
function tolerate(error: unknown): undefined {
  if (!(error instanceof TenonError)) throw error;
  return undefined;
}

/** Past pages that only forward to another, or frame it. */
async function openContent(open: Open, url: string): Promise<Page> {
  let page = await open(url);
  for (let hop = 0; hop < MAX_FORWARDS && page.forwardUrl && !isSubstantial(page); hop++)
    page = await open(page.forwardUrl);
  return page;
}

/** Follows a page's leads, through start-up scripts and configuration files, to the first OpenAPI file. */
async function findDescription(
  open: Open,
  leads: string[],
  failures: TenonError[],
): Promise<Page | undefined> {
  const queue = [...new Set(leads)];
  for (let tries = 0; tries < MAX_DESCRIPTION_GUESSES && queue.length > 0; tries++) {
    const page = await open(queue.shift()!).catch((error: TenonError) => {
      failures.push(error);
      return tolerate(error);
    });
    if (page?.format === 'openapi') return page;
    if (page?.format === 'text') queue.unshift(...page.descriptionUrls);
  }
  return undefined;
}

/** A site's own index for models, beside the page or at the root. Many sites answer any path with their home page. */
async function findIndex(open: Open, pageUrl: string): Promise<Page | undefined> {
  const section = `/${new URL(pageUrl).pathname.split('/')[1]}/llms.txt`.replace('//', '/');
  const urls = new Set(['llms.txt', section, '/llms.txt'].map((path) => new URL(path, pageUrl).href));
  const pages = await Promise.all([...urls].map((url) => open(url).catch(tolerate)));
  return pages.find((page) => page?.format === 'text' && page.text.startsWith('#'));
}

async function renderPage(services: DocumentationServices, url: string, signal: AbortSignal): Promise<Page> {
  const { html, descriptionUrls } = await render(services, url, signal);
  const page = await readPage({
    url,
    headers: { 'content-type': 'text/html; charset=utf-8' },
    body: Buffer.from(html),
  });
  return { ...page, descriptionUrls: [...descriptionUrls, ...page.descriptionUrls] };
}

async function gather(
  services: DocumentationServices,
  url: string,
  request: string,
  signal: AbortSignal,
): Promise<Page[]> {
  const open: Open = async (target) => readPage(await download(services.egress.tenant, target, signal));
  let page = await openContent(open, url);
  if (page.format === 'openapi' || page.format === 'pdf') return [page];

  const failures: TenonError[] = [];
  let description = await findDescription(open, page.descriptionUrls, failures);
  const index = description || page.format !== 'html' ? undefined : await findIndex(open, page.url);
  description ??= await findDescription(open, index?.descriptionUrls ?? [], failures);
  if (!description && !isSubstantial(page) && !isSubstantial(index) && page.hasScripts) {
    // A viewer whose file cannot be used has nothing else to show.
    const unusable = failures.find(
      ({ code }) => code === 'DOCUMENTATION_FORMAT' || code === 'DOCUMENTATION_LIMIT',
    );
    if (unusable) throw unusable;
    // The fragment is the route of many single-page sites.
    page = await renderPage(services, page.url.split('#')[0] + new URL(url).hash, signal);
    description = await findDescription(open, page.descriptionUrls, failures);
  }
  if (description)
    return [description, page].filter((found) => found === description || isSubstantial(found));

  const nearby = nearbyUrls([...(index?.links ?? []), ...page.links], page.url, request);
  const others = await Promise.all(nearby.map((target) => open(target).catch(tolerate)));
  const pages = [page, index, ...others].filter((found): found is Page => (found?.text.length ?? 0) >= 40);
  if (pages.length > 0) return pages;
  throw failures[0] ?? new TenonError('DOCUMENTATION_EMPTY', 'The page has no readable text.');
}

/**
 * Reads one link: its OpenAPI file if it has one, or else its text and that of a few pages near it. `request` is
 * what the user asked for, and guides the choice of those. Throws a `DOCUMENTATION_*` error, or the signal's reason.
 */
export async function retrieve(
  services: DocumentationServices,
  url: string,
  request: string,
  outer: AbortSignal,
): Promise<Snapshot[]> {
  if (isSigned(url)) {
    throw new TenonError('DOCUMENTATION_URL_BLOCKED', 'The link is signed or holds a key, so it is private.');
  }
  const signal = AbortSignal.any([outer, AbortSignal.timeout(RETRIEVAL_MS)]);
  const pages = await gather(services, url, request, signal).catch((error: unknown) => {
    outer.throwIfAborted();
    if (!signal.aborted) throw error;
    throw new TenonError('DOCUMENTATION_LIMIT', `A link must be read within ${RETRIEVAL_MS / 1000} seconds.`);
  });
  // Pages that an abort cut off were passed over like any other failure.
  outer.throwIfAborted();
  const distinct = pages.filter((page, index) => pages.findIndex(({ text }) => text === page.text) === index);
  return distinct.map(({ url: source, format, text }) => ({ url: source, format, text }));
}
