import type { Platform } from '../infra/platform.ts';
import { createLimiter, type Limiter } from './accounts/limiter.ts';
import { createEgress, type Egress } from './egress/egress.ts';
import { createModels } from './models/models.ts';
import type { Models } from './models/types.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { openVault, type Vault } from './vault/vault.ts';

/** All that one process shares. A subject asks only for the parts that it uses. */
export interface Services extends Platform {
  vault: Vault;
  limiter: Limiter;
  sandbox: Sandbox;
  egress: Egress;
  models: Models;
}

/** Whatever needs closing is added to `resources`. */
export async function createServices(platform: Platform, resources: AsyncDisposableStack): Promise<Services> {
  const { db, settings } = platform;
  const vault = await openVault(db, {
    current: settings.TENON_MASTER_KEY!,
    previous: settings.TENON_PREVIOUS_MASTER_KEY,
  });
  const egress = resources.use(createEgress(settings));
  const sandbox = resources.use(await Sandbox.start(platform));
  return {
    ...platform,
    limiter: createLimiter(settings),
    sandbox,
    egress,
    models: createModels(platform, vault, egress.account),
    vault,
  };
}
