import { randomUUID } from 'node:crypto';
import { resolveHost, type CredentialField } from '../../sdk/contracts/access.ts';
import { GatewayFailure } from './failure.ts';
import { Redactor } from './redactor.ts';
import type { Connection } from './session-types.ts';

/** Lower-case letters and digits, which pass unchanged through URLs, JSON and tool code's own encoding. */
const PREFIX = 'tenonref';
export const PLACEHOLDER = new RegExp(`${PREFIX}[0-9a-f]{32}`, 'g');

export type Usage = NonNullable<CredentialField['usage']>;

export interface Credential {
  key: string;
  /** Undefined for a required field that has no value in this run. */
  value: string | undefined;
  /** Both are absent for a plain config value that a recipe binds. */
  hosts?: string[];
  usage?: Usage;
  /** For a token that the API has refused: replaces `value`, once in a run. */
  renew?(): Promise<void>;
}

const purposes: Record<Usage, string> = {
  request: 'in ordinary requests',
  exchange: 'in its token exchange',
  signing: 'to sign requests',
};

export function holdsPlaceholder(text: string): boolean {
  return text.search(PLACEHOLDER) !== -1;
}

/** One run's credentials, behind placeholders that only this run knows. */
export class Credentials {
  readonly redactor = new Redactor();
  /** By field key. */
  readonly placeholders: Record<string, string> = {};
  readonly #byPlaceholder = new Map<string, Credential>();
  readonly #connection: Connection;

  constructor(connection: Connection, delegatedToken?: string) {
    this.#connection = connection;
    const secrets = new Map(Object.entries(connection.secrets));
    for (const field of connection.artifact.setupSchema ?? []) {
      if (!('hosts' in field)) continue;
      const { key, hosts, usage = 'request' } = field;
      const value = field.type === 'delegated' ? delegatedToken : secrets.get(key);
      if (value !== undefined || field.required)
        this.placeholders[key] = this.add({ key, value, hosts, usage });
    }
  }

  add(credential: Credential): string {
    const placeholder = PREFIX + randomUUID().replaceAll('-', '');
    this.#byPlaceholder.set(placeholder, credential);
    if (credential.usage && credential.value) this.redactor.track(credential.value);
    return placeholder;
  }

  /** For recipes, which name setup fields: secret or plain. */
  placeholderOfField(key: string): string {
    if (Object.hasOwn(this.placeholders, key)) return this.placeholders[key]!;
    const { config } = this.#connection;
    return this.add({ key, value: Object.hasOwn(config, key) ? String(config[key]) : undefined });
  }

  /** The credential behind a placeholder, if it may go to this host for one of these usages. */
  authorize(placeholder: string, host: string, usages: Usage[]): Credential & { value: string } {
    const credential = this.#byPlaceholder.get(placeholder);
    if (!credential) {
      throw new GatewayFailure(
        'CREDENTIAL_UNAVAILABLE',
        'The credential reference is missing, forged or from another run. Take it from ctx.credentials or ctx.http.exchange().',
      );
    }
    const { key, value, usage } = credential;
    if (value === undefined) {
      throw new GatewayFailure('CREDENTIAL_UNAVAILABLE', `The credential "${key}" has no value in this run.`);
    }
    if (usage && !usages.includes(usage)) {
      const message = `The credential "${key}" may be used only ${purposes[usage]}, not ${purposes[usages[0]!]}.`;
      throw new GatewayFailure('CREDENTIAL_USAGE_DENIED', message);
    }
    const hosts = credential.hosts?.map((template) => resolveHost(template, this.#connection.config));
    if (hosts && !hosts.includes(host)) {
      const message = `The credential "${key}" is approved for ${hosts.join(', ')}, not for ${host}.`;
      throw new GatewayFailure('CREDENTIAL_HOST_DENIED', message);
    }
    return credential as Credential & { value: string };
  }
}
