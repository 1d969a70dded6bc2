import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { TurnIdentity } from '../agents/types.ts';
import type { Vault } from '../vault/vault.ts';

type Field = 'request' | 'state' | 'outcome' | 'approval' | 'reasoning' | 'compaction';

export function sealJson(vault: Vault, owner: string, field: Field, value: unknown): string {
  return vault.seal(stringifyJson(value), { owner, field });
}

export async function openJson<Value>(
  vault: Vault,
  owner: string,
  field: Field,
  sealed: string,
): Promise<Value> {
  return parseJson<Value>(await vault.open(sealed, { owner, field }));
}

/** What is handed to a caller sealed opens only for the same account, tenant and user. */
export function ownerOf({ accountId, tenantId, userHash }: TurnIdentity): string {
  return JSON.stringify([accountId, tenantId, userHash]);
}

interface Keeping {
  id: string;
  stored: boolean;
}

/** The output of a turn sent with `store: false` is held sealed, for the moment that its caller needs to read it. */
export function packOutput(vault: Vault, { id, stored }: Keeping, text: string): string {
  return stored ? text : vault.seal(text, { owner: id, field: 'output' });
}

export function unpackOutput(vault: Vault, { id, stored }: Keeping, text: string): string | Promise<string> {
  return stored ? text : vault.open(text, { owner: id, field: 'output' });
}
