import type { Platform } from '../infra/platform.ts';
import { openVault, type Vault } from './vault/vault.ts';

/** All that one process shares. A subject asks only for the parts that it uses. */
export interface Services extends Platform {
  vault: Vault;
}

/** Whatever needs closing is added to `resources`. */
export async function createServices(
  platform: Platform,
  _resources: AsyncDisposableStack,
): Promise<Services> {
  const { db, settings } = platform;
  const vault = await openVault(db, {
    current: settings.TENON_MASTER_KEY!,
    previous: settings.TENON_PREVIOUS_MASTER_KEY,
  });
  return { ...platform, vault };
}
