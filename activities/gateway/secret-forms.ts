import { unescape as decodePercent } from 'node:querystring';

/** Shorter base64 would match ordinary text. */
const MIN_BASE64_LENGTH = 8;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

/** What base64 makes of these bytes wherever they start, without the characters that their neighbours share. */
function base64Forms(secret: string): string[] {
  const forms = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from('\0'.repeat(offset) + secret);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return forms.filter((form) => form.length >= MIN_BASE64_LENGTH);
}

/** The usual ways in which an API writes a secret back, longest first. */
export function writtenForms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const base64 = base64Forms(secret);
  if (base64.length > 0) base64.push(bytes.toString('base64'), bytes.toString('base64url'));
  const forms = new Set([
    secret,
    // UTF-8 that was read as Latin-1, and the reverse.
    bytes.toString('latin1'),
    secret.replace(/[\x80-\xff]/g, '\ufffd'),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret.toWellFormed()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    ...base64,
    ...base64.map(encodeURIComponent),
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
  ]);
  return [...forms].sort((left, right) => right.length - left.length);
}

/** Escaping leaves letters and digits alone, so text that holds none of these holds no form of the secret. */
export function anchorsOf(secret: string): string[] {
  return [secret, ...base64Forms(secret)].map((form) =>
    form.split(/[^A-Za-z0-9]+/).reduce((longest, run) => (run.length > longest.length ? run : longest)),
  );
}

function decodeEntity(entity: string, number?: string, name?: string): string {
  if (name) return ENTITIES[name.toLowerCase()]!;
  const codePoint = Number(`0${number}`);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : entity;
}

/** Encoders disagree on what to escape and how, so unusual forms are found by undoing each kind of escape. */
export const decoders: ((text: string) => string)[] = [
  (text) => (text.includes('%') ? decodePercent(text) : text),
  (text) => (text.includes('+') ? decodePercent(text.replaceAll('+', ' ')) : text),
  (text) =>
    text.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_escape, unit: string | undefined, character: string) =>
      unit ? String.fromCharCode(Number.parseInt(unit, 16)) : (ESCAPES[character] ?? character),
    ),
  (text) => text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(amp|lt|gt|quot|apos));/gi, decodeEntity),
];
