import { sql } from 'kysely';
import { looksLikeCredential } from '../../infra/credential-patterns.ts';
import type { Database } from '../../infra/database/database.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Vault } from '../vault/vault.ts';
import { openSecrets, parseSetup } from './setup-state.ts';

/** A shorter one would be found in ordinary text. */
const MIN_SECRET_LENGTH = 8;

export interface Owner {
  accountId: string;
  /** Null for the account's shared implementations. */
  tenantId: string | null;
}

export type SecretFinder = (text: string) => boolean;

type Stores = { db: Database; vault: Vault };

/** The owner's own stored secrets, as they may be written. Others' would let it test guesses. */
async function secretForms(
  { db, vault }: Stores,
  { accountId, tenantId }: Owner,
  unsaved: string[] = [],
): Promise<string[]> {
  const isOwn = tenantId === null ? sql`tenant_id is null` : sql`tenant_id = ${tenantId}`;
  const { rows } = await sql<{ id: string; setup: string }>`
    with own as (select id, setup from implementations where account_id = ${accountId} and ${isOwn})
    select id, setup from own
    union select id, versions.setup from own join versions on implementation_id = id
    union select implementation_id, setup from connections where account_id = ${accountId} and ${isOwn}
  `.execute(db);
  const stored = await Promise.all(
    rows.map(({ id, setup }) => openSecrets(vault, id, tenantId, parseSetup(setup))),
  );
  const secrets = [...unsaved, ...stored.flatMap((values) => Object.values(values))].filter(
    (secret) => secret.length >= MIN_SECRET_LENGTH,
  );
  return [...new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]))];
}

/** Finds common credential formats and the owner's stored secrets. */
export async function secretFinder(stores: Stores, owner: Owner, unsaved?: string[]): Promise<SecretFinder> {
  const forms = await secretForms(stores, owner, unsaved);
  return (text) => forms.some((form) => text.includes(form)) || looksLikeCredential(text);
}

/** Replaces the owner's stored secrets, in text that cannot be refused. */
export async function secretMasker(stores: Stores, owner: Owner): Promise<(text: string) => string> {
  const forms = (await secretForms(stores, owner)).toSorted((left, right) => right.length - left.length);
  return (text) => forms.reduce((masked, form) => masked.replaceAll(form, '[credential]'), text);
}

/** `texts` are by the name of their field. */
export function refuseSecrets(holdsSecret: SecretFinder, texts: Record<string, string>): void {
  const paths = Object.keys(texts).filter((path) => holdsSecret(texts[path]!));
  if (paths.length === 0) return;
  const message = 'holds what looks like a credential. Remove it, and enter it as a secret in setup.';
  throw new TenonError('SECRET_IN_CONTENT', `${paths.join(', ')} ${message}`, {
    issues: paths.map((path) => ({ path, code: 'secret', message })),
  });
}
