import { parseUntrustedJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { MIN_EMBEDDED_LENGTH, REDACTED, SecretSet } from './secret-set.ts';

/** Whole names only: `next_page_token`, `token` and `key` are ordinary fields in many APIs. */
const FIELD =
  '(?:(?:access|refresh|id|auth|api|bearer|session)[_-]?token|(?:client|api|app|consumer|signing|webhook)[_-]?secret|' +
  '(?:(?:x-)?api|private|secret(?:[_-]?access)?)[_-]?key|secret|password|passwd|authorization)';
const FIELD_NAME = new RegExp(`^${FIELD}$`, 'i');
const FIELD_IN_JSON = new RegExp(`"${FIELD}"\\s*:\\s*"(?!"|\\[REDACTED\\]")`, 'i');
const FIELD_IN_TEXT = new RegExp(
  `("${FIELD}"\\s*:\\s*")(?:[^"\\\\]|\\\\.){1,16384}|((?<![\\w-])${FIELD}=)[^\\s&"'<>]+`,
  'gi',
);
/** No usual encoder writes a letter or digit this way, but JSON allows it, and it would hide an anchor. */
const ESCAPED_LETTER = /\\u00(?:3\d|[46][1-9a-fA-F]|[57][\daA])/;

interface NameVerdict {
  name: string;
  isCredential: boolean;
}

/** All that a redactor has been told, in a form that can be copied to another thread. */
export type Knowledge = Record<'credentials' | 'derived', string[]>;

/** Removes the secrets that one run knows, and common credential fields. Clean text is searched, never copied. */
export class Redactor {
  readonly #credentials = new SecretSet();
  readonly #derived = new SecretSet();
  readonly #verdicts = new Map<string, NameVerdict>();

  get knowledge(): Knowledge {
    return { credentials: this.#credentials.values, derived: this.#derived.values };
  }

  learn({ credentials, derived }: Knowledge): this {
    for (const secret of credentials) this.track(secret);
    for (const secret of derived) this.trackDerived(secret);
    return this;
  }

  track(secret: string): void {
    this.#credentials.add(secret);
    this.#verdicts.clear();
  }

  /** For values that tool code can shape. They go last, or one could cover a credential's start and leave the rest. */
  trackDerived(secret: string): void {
    this.#derived.add(secret);
    this.#verdicts.clear();
  }

  text(text: string): string {
    return this.secretsIn(text).replace(FIELD_IN_TEXT, `$1$2${REDACTED}`);
  }

  /** Several times quicker than redacting, and never wrong when it says no. */
  #mayChange(json: string): boolean {
    return (
      this.#credentials.mayBeIn(json) ||
      this.#derived.mayBeIn(json) ||
      FIELD_IN_JSON.test(json) ||
      ESCAPED_LETTER.test(json)
    );
  }

  /** Takes and gives valid JSON text. Throws `LIMIT_EXCEEDED` if what needs redacting nests too deep. */
  json(json: string): string {
    return this.#mayChange(json) ? stringifyJson(this.value(parseUntrustedJson(json))) : json;
  }

  /** Changes objects in place, since the caller has only just parsed them. */
  value(value: Json): Json {
    if (typeof value === 'string') return this.secretsIn(value);
    if (typeof value === 'number' || typeof value === 'bigint') {
      return this.#credentials.hasNumber(value) ? REDACTED : value;
    }
    if (typeof value !== 'object' || value === null) return value;
    return Array.isArray(value) ? value.map((item) => this.value(item)) : this.#fields(value);
  }

  #fields(fields: Record<string, Json>): Record<string, Json> {
    let isRenamed = false;
    for (const name of Object.keys(fields)) {
      const item = fields[name]!;
      const verdict = this.#verdictOn(name);
      fields[name] = verdict.isCredential && item && typeof item === 'string' ? REDACTED : this.value(item);
      isRenamed ||= verdict.name !== name;
    }
    if (!isRenamed) return fields;
    return Object.fromEntries(
      Object.entries(fields).map(([name, item]) => [this.#verdictOn(name).name, item]),
    );
  }

  /** A long list repeats the same few names. */
  #verdictOn(name: string): NameVerdict {
    let verdict = this.#verdicts.get(name);
    if (!verdict) {
      const shown = name.length < MIN_EMBEDDED_LENGTH ? name : this.secretsIn(name);
      this.#verdicts.set(name, (verdict = { name: shown, isCredential: FIELD_NAME.test(name) }));
    }
    return verdict;
  }

  /** Known secrets only, so that everything else keeps its bytes. */
  secretsIn(text: string): string {
    return this.#derived.removeFrom(this.#credentials.removeFrom(text));
  }
}
