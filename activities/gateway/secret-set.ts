import { anchorsOf, decoders, writtenForms } from './secret-forms.ts';

export const REDACTED = '[REDACTED]';

/** A shorter secret, such as the password "x", is redacted only where it is a whole value. */
export const MIN_EMBEDDED_LENGTH = 4;
const ESCAPE_LAYERS = 2;

/** Finds secrets in text, however they were encoded on the way. */
export class SecretSet {
  readonly #secrets = new Set<string>();
  readonly #anchors = new Set<string>();
  #forms: string[] | undefined;
  #holdsDigits = false;

  get values(): string[] {
    return [...this.#secrets];
  }

  add(secret: string): void {
    if (!secret || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    for (const anchor of anchorsOf(secret)) this.#anchors.add(anchor);
    this.#forms = undefined;
    this.#holdsDigits ||= secret.length >= MIN_EMBEDDED_LENGTH && !Number.isNaN(Number(secret));
    // Servers trim a header's value before they echo it.
    this.add(secret.trim());
  }

  /** For an API that echoes a PIN or an account number unquoted. */
  hasNumber(value: number | bigint): boolean {
    return this.#holdsDigits && this.#secrets.has(String(value));
  }

  /** Quick, and never wrong when it says no. */
  mayBeIn(text: string): boolean {
    for (const anchor of this.#anchors) if (text.includes(anchor)) return true;
    return false;
  }

  removeFrom(text: string): string {
    if (!this.mayBeIn(text)) return text;
    return this.#secrets.has(text) ? REDACTED : this.#replace(text, ESCAPE_LAYERS);
  }

  /** Text that hides a secret behind unusual escapes comes back unescaped. Any other text keeps its escapes. */
  #replace(text: string, layers: number): string {
    this.#forms ??= [...this.#secrets]
      .filter((secret) => secret.length >= MIN_EMBEDDED_LENGTH)
      .sort((left, right) => right.length - left.length)
      .flatMap(writtenForms);
    let result = this.#forms.reduce((rest, form) => rest.replaceAll(form, REDACTED), text);
    if (layers === 0 || !this.mayBeIn(result)) return result;
    for (const decode of decoders) {
      const decoded = decode(result);
      if (decoded === result) continue;
      const redacted = this.#replace(decoded, layers - 1);
      if (redacted !== decoded) result = redacted;
    }
    return result;
  }
}
