import type { Json } from '../../sdk/contracts/json.ts';
import {
  holdsPlaceholder,
  PLACEHOLDER,
  type Credential,
  type Credentials,
  type Usage,
} from './credentials.ts';
import { invalidRequest } from './failure.ts';

export function refusePlaceholder(text: string, place: string): void {
  if (holdsPlaceholder(text)) throw invalidRequest(`A credential cannot be used in ${place}.`);
}

/** Turns placeholders into secrets for one request to one host. Values are filled first and serialised after. */
export class Filler {
  /** With the value that each had at the time. */
  readonly used = new Map<Credential, string>();
  readonly #credentials: Credentials;
  readonly #host: string;
  readonly #usages: Usage[];

  constructor(credentials: Credentials, host: string, usages: Usage[]) {
    this.#credentials = credentials;
    this.#host = host;
    this.#usages = usages;
  }

  /** Takes exactly a placeholder: no other text, and no field name. */
  reveal(placeholder: string | undefined, usages = this.#usages): string {
    const credential = this.#credentials.authorize(placeholder ?? '', this.#host, usages);
    this.used.set(credential, credential.value);
    return credential.value;
  }

  /** `encode` is for text that tool code has already serialised. */
  text(text: string, encode: (secret: string) => string = String, usages = this.#usages): string {
    return text.replace(PLACEHOLDER, (placeholder) => encode(this.reveal(placeholder, usages)));
  }

  value(value: Json): Json {
    if (typeof value === 'string') return this.text(value);
    if (typeof value !== 'object' || value === null) return value;
    return Array.isArray(value) ? value.map((item) => this.value(item)) : this.fields(value);
  }

  fields(fields: Record<string, Json> = {}): Record<string, Json> {
    const entries = Object.entries(fields).map(([name, value]) => {
      refusePlaceholder(name, 'the name of a field');
      return [name, this.value(value)];
    });
    return Object.fromEntries(entries);
  }

  /** Marks a value made from a secret, such as a signature, so that an echo of it is redacted too. */
  derived(value: string): string {
    this.#credentials.redactor.trackDerived(value);
    return value;
  }
}
