import { parseUntrustedJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { MIN_EMBEDDED_LENGTH, REDACTED, SecretSet } from './secret-set.ts';

/** Whole names only: `next_page_token`, `token` and `key` are ordinary fields in many APIs. */
const FIELD =
  '(?:(?:access|refresh|id|auth|api|bearer|session)[_-]?token|(?:client|api|app|consumer|signing|webhook)[_-]?secret|' +
  '(?:(?:x-)?api|private|secret(?:[_-]?access)?)[_-]?key|secret|password|passwd|authorization)';
const FIELD_NAME = new RegExp(`^${FIELD}$`, 'i');
const FIELD_IN_JSON = new RegExp(`"${FIELD}"\\s*:\\s*"`, 'i');
const FIELD_IN_TEXT = new RegExp(
  `("${FIELD}"\\s*:\\s*")(?:[^"\\\\]|\\\\.){1,16384}|((?<![\\w-])${FIELD}=)[^\\s&"'<>]+`,
  'gi',
);
/** No usual encoder writes a letter or digit this way, but JSON allows it, and it would hide an anchor. */
const ESCAPED_LETTER = /\\u00(?:3\d|[46][1-9a-fA-F]|[57][\daA])/;

/** Removes the secrets that one run knows, and common credential fields. Clean text is searched, never copied. */
export class Redactor {
  readonly #credentials = new SecretSet();
  readonly #derived = new SecretSet();

  track(secret: string): void {
    this.#credentials.add(secret);
  }

  /** For values that tool code can shape. They go last, or one could cover a credential's start and leave the rest. */
  trackDerived(secret: string): void {
    this.#derived.add(secret);
  }

  text(text: string): string {
    return this.secretsIn(text).replace(FIELD_IN_TEXT, `$1$2${REDACTED}`);
  }

  /** Takes and gives valid JSON text. Throws `LIMIT_EXCEEDED` if what needs redacting nests too deep. */
  json(json: string): string {
    const isSuspect =
      this.#credentials.mayBeIn(json) ||
      this.#derived.mayBeIn(json) ||
      FIELD_IN_JSON.test(json) ||
      ESCAPED_LETTER.test(json);
    return isSuspect ? stringifyJson(this.value(parseUntrustedJson(json))) : json;
  }

  value(value: Json): Json {
    if (typeof value === 'string') return this.secretsIn(value);
    if (typeof value === 'number' || typeof value === 'bigint') {
      const digits = String(value);
      return digits.length >= MIN_EMBEDDED_LENGTH && this.#credentials.has(digits) ? REDACTED : value;
    }
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [
        name.length < MIN_EMBEDDED_LENGTH ? name : this.secretsIn(name),
        item && typeof item === 'string' && FIELD_NAME.test(name) ? REDACTED : this.value(item),
      ]),
    );
  }

  /** Known secrets only, so that everything else keeps its bytes. */
  secretsIn(text: string): string {
    return this.#derived.removeFrom(this.#credentials.removeFrom(text));
  }
}
