import { createDocument } from '@mixmark-io/domino';
import TurndownService from 'turndown';
import { TenonError } from '../../sdk/contracts/error.ts';
import { isDescriptionUrl, resolveUrls, urlsInScript } from './description-urls.ts';
import type { Link, Page } from './types.ts';

const FURNITURE =
  'script, style, noscript, template, svg, img, iframe, nav, footer, pre button, [role=navigation]';
const LINE_NUMBERS = '.linenos, .lineno, .line-number, .linenumber, .gutter';
const COPY_BUTTON = /^copy(?: code| page| link| to clipboard)?$/i;
const VIEWER_ATTRIBUTES = [
  ['[spec-url]', 'spec-url'],
  ['[apidescriptionurl]', 'apidescriptionurl'],
  ['#api-reference[data-url]', 'data-url'],
  ['link[rel=service-desc]', 'href'],
] as const;

function all(root: ParentNode, selector: string): Element[] {
  return Array.from(root.querySelectorAll(selector));
}

/** Highlighters often give each line an element of its own, with no line break between them. */
function codeText(node: Node): string {
  if (node.nodeName === 'BR') return '\n';
  if (node.nodeName === '#text') return node.textContent!;
  const text = Array.from(node.childNodes, codeText).join('');
  return node.nodeName === 'DIV' && !text.endsWith('\n') ? `${text}\n` : text;
}

function fence(pre: HTMLElement): string {
  const code = codeText(pre).trimEnd();
  const classes = `${pre.className} ${pre.querySelector('code')?.className}`;
  const marks = code.includes('```') ? '~~~~' : '```';
  return `\n\n${marks}${/lang(?:uage)?-([\w-]+)/.exec(classes)?.[1] ?? ''}\n${code}\n${marks}\n\n`;
}

function tableCell(content: string, cell: HTMLElement): string {
  const text = content.trim().replaceAll('|', '\\|').replaceAll(/\n+/g, '<br>');
  return ` ${text} |${' |'.repeat(Math.min(Number(cell.getAttribute('colspan')) || 1, 50) - 1)}`;
}

function table(content: string): string {
  const [head = '', ...rows] = content.split('\n').filter(Boolean);
  const rule = `|${' --- |'.repeat(Math.max(head.split(/(?<!\\)\|/).length - 2, 1))}`;
  return `\n\n${[head, rule, ...rows].join('\n')}\n\n`;
}

const markdown = new TurndownService({ headingStyle: 'atx', bulletListMarker: '-' })
  .addRule('code', { filter: 'pre', replacement: (_content, node) => fence(node) })
  // The title of a folded section or a tab, which is often an operation's method and path.
  .addRule('title', {
    filter: ['summary', 'button'],
    replacement: (content) => (COPY_BUTTON.test(content.trim()) ? '' : ` ${content} `),
  })
  .addRule('cell', { filter: ['th', 'td'], replacement: tableCell })
  .addRule('row', { filter: 'tr', replacement: (content) => `\n|${content}\n` })
  .addRule('caption', { filter: 'caption', replacement: () => '' })
  .addRule('table', {
    filter: 'table',
    replacement: (content, node) =>
      `\n\n${node.querySelector('caption')?.textContent ?? ''}${table(content)}`,
  })
  // A link's address inside a sentence would spoil a quote of that sentence.
  .addRule('plain', { filter: ['a', 'em', 'i', 'strong', 'b'], replacement: (content) => content });
// A model must see client_id, not client\_id.
markdown.escape = (text) => text;

/** The page's own content as Markdown. Nothing is scored or guessed away, because samples and tables matter most. */
function readableText(document: Document): string {
  for (const element of all(document, `${FURNITURE}, ${LINE_NUMBERS}`)) element.remove();
  const root =
    all(document, 'main, [role=main]').find(({ textContent }) => textContent.trim()) ?? document.body;
  return root ? markdown.turndown(root as HTMLElement).trim() : '';
}

function linksOf(document: Document, base: string): Link[] {
  return all(document, 'a[href]').flatMap((anchor) => {
    const [url] = resolveUrls([anchor.getAttribute('href')!], base);
    return url ? [{ url, label: anchor.textContent.trim().slice(0, 200) }] : [];
  });
}

/** What Redoc, Swagger UI, Scalar, RapiDoc and Elements are told to show. */
function viewerUrls(document: Document): string[] {
  const scripts = all(document, 'script');
  return [
    ...VIEWER_ATTRIBUTES.flatMap(([selector, name]) =>
      all(document, selector).map((element) => element.getAttribute(name)!),
    ),
    ...scripts.flatMap((script) => urlsInScript(script.textContent)),
    ...scripts
      .map((script) => script.getAttribute('src') ?? '')
      .filter((source) => /swagger-(?:initializer|config)/.test(source)),
  ];
}

/** A page with scripts of its own keeps frames for other things, such as analytics. */
function forwardTargets(document: Document): string[] {
  const refreshes = all(document, 'meta[http-equiv]')
    .filter((meta) => meta.parentElement?.localName !== 'noscript')
    .flatMap(
      (meta) =>
        /^\s*[\d.]+\s*[;,]\s*url\s*=\s*['"]?([^'"]+)/i.exec(meta.getAttribute('content') ?? '')?.[1] ?? [],
    );
  const frames = document.querySelector('script') ? [] : all(document, 'iframe[src]');
  return [...refreshes, ...frames.map((frame) => frame.getAttribute('src')!)];
}

/** `embedded` is the description that a Scalar page may carry in itself. */
export function readHtml(html: string, url: string): Page & { embedded?: string } {
  const document = createDocument(html, true);
  const base = URL.parse(document.querySelector('base[href]')?.getAttribute('href') ?? '', url)?.href ?? url;
  const links = linksOf(document, base);
  const found = {
    links,
    descriptionUrls: [
      ...resolveUrls(viewerUrls(document), base),
      ...links.map((link) => link.url).filter(isDescriptionUrl),
    ],
    forwardUrl: resolveUrls(forwardTargets(document), base)[0],
    hasScripts: all(document, 'script').length > 0,
    embedded: document.querySelector('script#api-reference')?.textContent.trim() || undefined,
  };
  const asksToSignIn = all(document, 'form input[type=password]').length > 0;
  const text = readableText(document);
  if (asksToSignIn && text.length < 1000 && found.descriptionUrls.length === 0) {
    throw new TenonError('DOCUMENTATION_FETCH_FAILED', 'The page asks for a sign-in, so it is private.');
  }
  return { url, format: 'html', text, ...found };
}
