import { withoutCurlCommands } from './curl.ts';

/** Longer text is itself the documentation, and its links are only references. */
const MAX_POINTER_LENGTH = 2000;
const CODE = /```[^]*?(?:```|$)|`[^`\n]*`/g;
const ADDRESS = /https?:\/\/[^\s<>"'`\u200e\u200f\u202a-\u202e]+/g;
/** As a browser's address bar shows it. */
const BARE_ADDRESS = /^(?:[a-z\d-]+\.)+[a-z]{2,}(?:\/\S*)?$/i;
const AFTER_METHOD = /\b(?:GET|HEAD|POST|PUT|PATCH|DELETE)\s+(?:to\s+)?$/;
const AFTER_ENDPOINT_LABEL = /\b(?:base(?: url)?|endpoint|host|server|token url)\b(?: is)?:?\s*$/i;
const AFTER_DOCUMENTATION_WORD =
  /(?:\b(?:docs?|documentation|documented|reference|openapi|swagger|spec|specification|guide|manual|see)\b|תיעוד|דוקומנטציה)[^.\n]{0,40}\s*$/i;
const AFTER_SOURCE_WORD =
  /(?:\b(?:build|create|make|generate)\b[^.\n]*\b(?:from|using|based on)|\bthis api|לפי):?\s*$/i;
const DOCUMENTATION_ADDRESS =
  /\/\/(?:docs?|developers?|apidocs?)\.|\/(?:api-?)?(?:docs?|documentation|reference|redoc)\b|openapi|swagger|llms(?:-full)?\.txt|\.pdf$/i;

/** Leaves off the punctuation of the sentence or Markdown around an address. */
function trimAddress(address: string): string {
  const trimmed = address.slice(0, 2000).replace(/[.,;:!?*\]]+$/, '');
  const isUnopened = trimmed.endsWith(')') && trimmed.split(')').length > trimmed.split('(').length;
  return isUnopened ? trimAddress(trimmed.slice(0, -1)) : trimmed;
}

function isDocumentationLink(url: string, before: string, isAlone: boolean): boolean {
  if (url.includes('{') || AFTER_METHOD.test(before) || AFTER_ENDPOINT_LABEL.test(before)) return false;
  return (
    isAlone ||
    before.endsWith('](') ||
    AFTER_DOCUMENTATION_WORD.test(before) ||
    AFTER_SOURCE_WORD.test(before) ||
    DOCUMENTATION_ADDRESS.test(url)
  );
}

/**
 * The documentation links in a user's text: addresses that stand alone, Markdown links, and addresses that the
 * text calls documentation. Those in code, in curl commands and after an HTTP method are the API's own.
 */
export function findLinks(text: string, kind: 'message' | 'documentation'): string[] {
  if (kind === 'documentation' && text.length > MAX_POINTER_LENGTH) return [];
  if (kind === 'documentation' && BARE_ADDRESS.test(text.trim()))
    return findLinks(`https://${text.trim()}`, kind);
  const prose = withoutCurlCommands(text.replace(CODE, ' '));
  const isOnlyLinks = !/\p{L}/u.test(prose.replace(ADDRESS, ''));
  const links = Array.from(prose.matchAll(ADDRESS)).flatMap(({ 0: address, index }) => {
    const url = trimAddress(address.split('](')[0]!);
    const before = prose.slice(Math.max(index - 100, 0), index);
    const isOwnLine =
      /(?:^|\n)\s*$/.test(before) &&
      /^\s*(?:\n|$)/.test(prose.slice(index + address.length, index + address.length + 100));
    const isAlone = isOnlyLinks || (kind === 'message' && isOwnLine);
    return URL.canParse(url) && isDocumentationLink(url, before, isAlone) ? [url] : [];
  });
  return [...new Set(links)];
}
