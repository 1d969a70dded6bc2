import { dropCredentials } from '../../infra/credential-patterns.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { formatBytes } from '../../sdk/contracts/limits.ts';
import { responseText } from '../egress/body.ts';
import { isDescriptionUrl, resolveUrls, urlsInScript } from './description-urls.ts';
import { readHtml } from './html.ts';
import { asDescription, withoutExampleCredentials } from './openapi-document.ts';
import type { Download, Page } from './types.ts';

const MAX_PAGE_BYTES = 4 * 1024 * 1024;
const MAX_PDF_PAGES = 500;
/** Servers give text files all kinds of type, so only these are taken at their word. */
const MEDIA_TYPE = /^(?:image|audio|video|font)\//;
const HTML_START = /^\s*<(?:!doctype html|html)\b/i;
/** A declaration that can be read as ASCII is not in UTF-16, and UTF-8 is the default. */
const META_CHARSET = /<meta\s[^>]*charset=["']?(?!utf)([\w-]+)/i;
const nowhere = { links: [], descriptionUrls: [], hasScripts: false };

async function pdfText(bytes: Uint8Array): Promise<string> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch(() => {
    throw new TenonError('DOCUMENTATION_FORMAT', 'The PDF is damaged or needs a password.');
  });
  try {
    if (pdf.numPages > MAX_PDF_PAGES) {
      throw new TenonError('DOCUMENTATION_LIMIT', `A PDF may have at most ${MAX_PDF_PAGES} pages.`);
    }
    const text = (await extractText(pdf)).text.join('\n\n').trim();
    if (!text) throw new TenonError('DOCUMENTATION_EMPTY', 'The PDF has no text. It may be a scan.');
    return text;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

function readText(text: string, url: string): Page {
  const links = Array.from(text.matchAll(/\[([^[\]]{1,200})\]\(([^()\s]{1,2000})\)/g)).flatMap(
    ([, label, target]) => resolveUrls([target!], url).map((resolved) => ({ url: resolved, label: label! })),
  );
  // A viewer's script names addresses relative to its page, which is usually beside it.
  const descriptionUrls = [
    ...resolveUrls(urlsInScript(text), url),
    ...links.map((link) => link.url).filter(isDescriptionUrl),
  ];
  return { url, format: 'text', text: text.trim(), links, descriptionUrls, hasScripts: false };
}

function decode(type: string, bytes: Buffer): string {
  const declared = type.includes('charset=')
    ? undefined
    : META_CHARSET.exec(bytes.toString('latin1', 0, 1024))?.[1];
  return responseText({
    headers: { 'content-type': declared ? `; charset=${declared}` : type },
    body: bytes,
  });
}

async function interpret({ url, headers, body }: Download): Promise<Page> {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  const type = (headers['content-type'] ?? '').toLowerCase();
  if (type.includes('pdf') || bytes.subarray(0, 5).toString() === '%PDF-') {
    return { url, format: 'pdf', text: await pdfText(bytes), ...nowhere };
  }
  const text = MEDIA_TYPE.test(type) ? undefined : decode(type, bytes);
  if (text === undefined || text.includes('\0')) {
    throw new TenonError(
      'DOCUMENTATION_FORMAT',
      `The file is ${text === undefined ? type : 'binary'}, and not text, HTML, PDF or OpenAPI.`,
    );
  }
  if (asDescription(text)) return { url, format: 'openapi', text, ...nowhere };
  if (bytes.length > MAX_PAGE_BYTES) {
    throw new TenonError('DOCUMENTATION_LIMIT', `A page may be at most ${formatBytes(MAX_PAGE_BYTES)}.`);
  }
  if (!type.includes('html') && !HTML_START.test(text)) return readText(text, url);
  const { embedded, ...page } = readHtml(text, url);
  return embedded && asDescription(embedded) ? { url, format: 'openapi', text: embedded, ...nowhere } : page;
}

/** Turns a reply into text for a model. Parsing is heavy, so this runs on a worker thread. */
export async function readPage(reply: Download): Promise<Page> {
  const page = await interpret(reply).catch((error: Error) => {
    if (error instanceof TenonError) throw error;
    throw new TenonError('DOCUMENTATION_FORMAT', `The document could not be read. ${error.message}`);
  });
  const drop = page.format === 'openapi' ? withoutExampleCredentials : dropCredentials;
  return { ...page, text: drop(page.text.replaceAll('\0', '').toWellFormed()) };
}
