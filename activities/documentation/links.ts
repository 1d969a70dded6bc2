import { withoutCurlCommands } from './curl.ts';
import { claimsOpenApi } from './openapi-document.ts';

type Kind = 'message' | 'documentation';

/** Longer text is itself the documentation, and its links are only references. */
const MAX_POINTER_LENGTH = 2000;
/** Backticks around nothing but an address are left, and read as quotes. */
const CODE = /(```|~~~)[^]*?(?:\1|$)|(`https?:[^`\s]+`)|`[^`\n]*`/g;
const ADDRESS = /https?:\/\/(?:(?!\]\()[^\s<>"'`|‘’“”、。，；）\u200e\u200f\u202a-\u202e])+/gi;
/** As a browser's address bar shows it. */
const BARE_ADDRESS = /^(?:[a-z\d-]+\.)+[a-z]{2,}(?:\/\S*)?$/i;
const BARE_DOCUMENTATION_HOST = /(?<=^|\s)(?=(?:docs?|developers?|apidocs?)\.[a-z\d-]{1,63}\.[a-z]{2})/g;
/** Editors turn a pasted address into a Markdown link that is labelled with itself. */
const ADDRESS_AS_LABEL = /\[https?:[^\s[\]]{1,2000}\]\(/g;
/** What may stand between an address and the words that introduce it. */
const MARKUP = /(?:!?\[[^[\]]*\]\(|[\s*_"'`“‘<(•-])*$/;
const BETWEEN_ITEMS = /^(?:[\s,;*•()<>"“”`-]|\d\.|and|ו)*$/;
const AFTER_REQUEST = /\b(?:(?:GET|HEAD|POST|PUT|PATCH|DELETE)(?:\s+to|:)?|curl|wget)$/;
const AFTER_ADDRESS_LABEL =
  /\b(?:base|(?:base|endpoint|request|token|webhook|callback|redirect) ur[li])(?: is)?\**:?$/i;
/** "This endpoint" may also be a page about one. */
const AFTER_ENDPOINT_WORD = /\b(?:endpoints?|host|server)(?: is)?\**:?$/i;
const AFTER_LINK_TEXT = /(?<!\[)\]\($/;
/** The start of a string in JSON or in code. */
const IN_STRING = /(?:["']\s*:|[=(])\s*["'`]$/;
const AFTER_DOCUMENTATION_WORD =
  /(?:\b(?:docs?|documentation|documented|reference|openapi|swagger|spec|specification|guide|manual|see)\b|תיעוד|דוקומנטציה)[^.\n]{0,40}$/i;
const AFTER_SOURCE_WORD =
  /(?:\b(?:build|create|make|generate)\b[^.\n]*\b(?:from|using|based on)|\bthis (?:api|link)|לפי|קישור):?$/i;
const DOCUMENTATION_HOST = /\/\/(?:docs?|developers?|apidocs?)\./i;
const DOCUMENTATION_PATH =
  /\/(?:api-?)?(?:docs?|documentation|reference|redoc)\b|openapi|swagger|llms(?:-full)?\.txt|\.pdf$/i;
const SIGNATURE =
  /(?<=[?&](?:x-(?:amz|goog)-(?:signature|credential|security-token)|sig|signature|(?:access_|auth_)?token|api[-_]?key|key|secret|password)=)[^&#]*/gi;
const USER = /(?<=\/\/)[^/?#@]+(?=@)/;

/** Leaves off the punctuation of the sentence or Markdown around an address. */
function trimAddress(address: string): string {
  let unopened = address.split(')').length - address.split('(').length;
  const isPunctuation = (character: string): boolean =>
    '.,;:!?*]'.includes(character) || (character === ')' && unopened-- > 0);
  let end = address.length;
  while (isPunctuation(address[end - 1]!)) end--;
  return address.slice(0, end);
}

function withSchemes(text: string, kind: Kind): string {
  if (kind === 'documentation' && BARE_ADDRESS.test(text.trim())) return `https://${text.trim()}`;
  return text.replace(BARE_DOCUMENTATION_HOST, 'https://');
}

type Role = 'documentation' | 'other' | undefined;

/** What an address is, by its form and the text before it. Nothing, if those leave it open. */
function roleOf(url: string, before: string): Role {
  const words = before.replace(MARKUP, '');
  const isImage = /!\[[^[\]]*\]\($/.test(before);
  const isRequest = AFTER_REQUEST.test(words) || AFTER_ADDRESS_LABEL.test(words) || IN_STRING.test(before);
  if (url.includes('{') || isImage || isRequest) return 'other';
  if (AFTER_LINK_TEXT.test(before) || DOCUMENTATION_HOST.test(url)) return 'documentation';
  if (AFTER_ENDPOINT_WORD.test(words)) return 'other';
  const isIntroduced = AFTER_DOCUMENTATION_WORD.test(words) || AFTER_SOURCE_WORD.test(words);
  return isIntroduced || before.endsWith('](') || DOCUMENTATION_PATH.test(url) ? 'documentation' : undefined;
}

/**
 * The documentation links in a user's text: addresses that stand alone, Markdown links, and addresses that the
 * text calls documentation. Those in code, in curl commands and after an HTTP method are the API's own.
 */
export function findLinks(text: string, kind: Kind): string[] {
  if (kind === 'documentation' && text.length > MAX_POINTER_LENGTH) return [];
  if (claimsOpenApi(text)) return [];
  const prose = withoutCurlCommands(withSchemes(text, kind).replace(CODE, ' $2')).replace(
    ADDRESS_AS_LABEL,
    '[](',
  );
  const isOnlyLinks = !/\p{L}/u.test(prose.replace(ADDRESS, ''));
  const links = new Set<string>();
  let previous: { role: Role; end: number } | undefined;
  for (const { 0: address, index } of prose.matchAll(ADDRESS)) {
    const [url, end] = [trimAddress(address), index + address.length];
    const before = prose.slice(Math.max(index - 100, 0), index);
    const isOwnLine = /(?:^|\n)\s*$/.test(before) && /^\s*(?:\n|$)/.test(prose.slice(end, end + 100));
    const isAlone = isOnlyLinks || (kind === 'message' && isOwnLine);
    const isNextItem = previous && BETWEEN_ITEMS.test(prose.slice(previous.end, index));
    const role: Role =
      roleOf(url, before) ??
      (isNextItem ? previous?.role : undefined) ??
      (isAlone ? 'documentation' : undefined);
    if (role === 'documentation' && URL.canParse(url)) links.add(url);
    previous = { role, end };
  }
  return [...links];
}

export function looksLikeBaseUrl(url: string): boolean {
  return !DOCUMENTATION_HOST.test(url) && /^(?:\/(?:api|rest|v?[\d.]+))*\/?$/.test(new URL(url).pathname);
}

export function isSigned(url: string): boolean {
  return url.search(SIGNATURE) !== -1;
}

function withoutKeys(url: string): string {
  return url.replace(SIGNATURE, 'REDACTED').replace(USER, 'REDACTED');
}

/** A link that holds a key or a password is never read, so neither the session nor a model gets that part. */
export function maskPrivateLinks(text: string, kind: Kind): string {
  const links = new Set(findLinks(text, kind).filter((url) => withoutKeys(url) !== url));
  if (links.size === 0) return text;
  return withSchemes(text, kind).replace(ADDRESS, (address) => {
    const url = trimAddress(address);
    return links.has(url) ? withoutKeys(url) + address.slice(url.length) : address;
  });
}
