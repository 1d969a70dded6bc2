import { dropCredentials } from '../../infra/credential-patterns.ts';
import { textOf } from './nodes.ts';

const HTML_TAG = /<\/?(?:a|b|i|p|br|em|strong|code|pre|ul|ol|li|div|span|h\d|table|t[rdh])\b[^<>]*>/gi;
const ENTITIES = new Map(Object.entries({ nbsp: ' ', amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'" }));
/** Any but a single plain space, which is most of them and needs no replacing. */
const ODD_SPACE = /[\s\p{Cc}]{2,}|(?! )[\s\p{Cc}]/gu;
const MARKDOWN_LINK = /\[([^[\]]*)\]\([^()]*\)/g;

/** A description's text as one line of at most `maxLength` characters, without markup or credentials. */
export function plainText(value: unknown, maxLength: number): string {
  if (value === undefined) return '';
  const text = textOf(value)
    .slice(0, maxLength * 4)
    .replace(HTML_TAG, (tag) => (/^<\/?(?:a|b|i|em|strong|code|span)\b/i.test(tag) ? '' : ' '))
    .replace(/&(\w+|#39);/g, (entity, name: string) => ENTITIES.get(name) ?? entity)
    .replace(MARKDOWN_LINK, '$1')
    .replace(ODD_SPACE, ' ')
    .trim();
  const safe = dropCredentials(text);
  // Cutting can turn harmless words into something that reads as a credential.
  return (safe.length > maxLength ? dropCredentials(shorten(safe, maxLength)) : safe).toWellFormed();
}

export function firstSentence(text: string, maxLength: number): string {
  const end = text.search(/(?<!\b(?:e\.g|i\.e|etc|vs))[.!?] /);
  return shorten(end === -1 ? text : text.slice(0, end + 1), maxLength);
}

function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const room = text.slice(0, maxLength - 1);
  const sentenceEnd = room.lastIndexOf('. ');
  if (sentenceEnd > maxLength / 2) return room.slice(0, sentenceEnd + 1);
  const wordEnd = room.lastIndexOf(' ');
  return `${wordEnd > maxLength / 2 ? room.slice(0, wordEnd) : room}…`;
}

/** Any name as one that an artifact accepts as a key. */
export function toKey(name: string): string {
  return name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .split(/[^\w.-]+/)
    .filter(Boolean)
    .join('_')
    .replace(/^[_.-]+/, '')
    .slice(0, 120);
}

/** The name, or else the name with the first number that makes it new. It is then taken. */
export function claimName(taken: Set<string>, name: string): string {
  let free = name;
  for (let count = 2; taken.has(free); count++) free = `${name}_${count}`;
  taken.add(free);
  return free;
}
