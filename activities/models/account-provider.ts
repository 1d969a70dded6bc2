import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { Egress } from '../egress/egress.ts';
import type { Binding, Vault } from '../vault/vault.ts';
import type { Models, Provider } from './types.ts';

declare module '../../infra/database/database.ts' {
  interface Tables {
    modelProviders: AccountProvider & { accountId: string };
  }
}

export interface AccountProvider {
  provider: Provider;
  coder: string;
  planner: string;
  reviewer: string;
  baseUrl: string | null;
  sealedKey: string | null;
}

type ProviderServices = Platform & { vault: Vault; egress: Egress; models: Models };
type Status = Output<'authoring/provider-status'>;

export function keyBinding(accountId: string): Binding {
  return { owner: accountId, field: 'model-key' };
}

export async function providerStatus({ models }: ProviderServices, caller: Caller): Promise<Status> {
  try {
    const { planner, coder, reviewer } = await models.choose(caller.accountId);
    const names = { planner: planner.name, coder: coder.name, reviewer: reviewer.name };
    return {
      configured: true,
      source: coder.source,
      provider: coder.provider,
      model: coder.name,
      models: names,
    };
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    return {
      configured: false,
      source: null,
      provider: null,
      model: null,
      models: null,
      message: error.message,
    };
  }
}

export async function configureProvider(
  services: ProviderServices,
  caller: Caller,
  { provider, name, planner = name, reviewer = planner, apiKey, baseUrl }: Input<'configure-provider'>,
): Promise<Status> {
  const { accountId } = caller;
  if (!apiKey && !baseUrl) {
    throw new TenonError('INVALID_REQUEST', 'Give an apiKey, or the baseUrl of a server that needs none.');
  }
  try {
    if (baseUrl) services.egress.account.check(baseUrl);
  } catch (error) {
    throw new TenonError('INVALID_REQUEST', `baseUrl: ${(error as Error).message}`);
  }
  const details = { provider, coder: name, planner, reviewer, baseUrl: baseUrl ?? null };
  const row = { ...details, sealedKey: apiKey ? services.vault.seal(apiKey, keyBinding(accountId)) : null };
  await services.db.transaction().execute(async (transaction) => {
    await transaction
      .insertInto('modelProviders')
      .values({ accountId, ...row })
      .onConflict((conflict) => conflict.column('accountId').doUpdateSet(row))
      .execute();
    await audit(transaction, caller, { action: 'provider.configured', subjectId: accountId, details });
  });
  return providerStatus(services, caller);
}

export async function removeProvider(services: ProviderServices, caller: Caller): Promise<Status> {
  const { accountId } = caller;
  await services.db.transaction().execute(async (transaction) => {
    const { numDeletedRows } = await transaction
      .deleteFrom('modelProviders')
      .where('accountId', '=', accountId)
      .executeTakeFirstOrThrow();
    if (numDeletedRows)
      await audit(transaction, caller, { action: 'provider.removed', subjectId: accountId });
  });
  return providerStatus(services, caller);
}
