import type { Vault } from '../vault/vault.ts';

/** What Tenon stores in place of an end user's id. */
export function hashUser(vault: Vault, accountId: string, tenantId: string | null, userId: string): string {
  return vault.digest('user', JSON.stringify([accountId, tenantId, userId]));
}
