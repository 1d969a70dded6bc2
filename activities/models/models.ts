import { LRUCache } from 'lru-cache';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Plan } from '../../sdk/contracts/operations/members.ts';
import type { EgressClient } from '../egress/egress.ts';
import type { Vault } from '../vault/vault.ts';
import { keyBinding, type AccountProvider } from './account-provider.ts';
import type { Endpoint } from './adapter.ts';
import { connectProvider, createModel, type ProviderClient } from './model.ts';
import { officialUrl, platformEndpoint, readPlatformModels, splitModel } from './platform-provider.ts';
import type { Model, ModelChoice, Models, StageModels } from './types.ts';

const FIND_PROVIDER = `
  select provider, coder, planner, reviewer, base_url as "baseUrl", sealed_key as "sealedKey",
    a.plan
  from accounts a left join model_providers p on p.account_id = a.id where a.id = $1`;

const PROTOCOL_HEADERS = /^(?:accept|content-type|user-agent|authorization|x-api-key|anthropic-version)$/;

/** The SDKs add headers from the operator's environment, which an account's server must not see. */
function accountFetch(egress: EgressClient): typeof fetch {
  return (url, init) => {
    const headers = [...new Headers(init?.headers)].filter(([name]) => PROTOCOL_HEADERS.test(name));
    return egress.fetch(url, { ...init, headers });
  };
}

interface Configuration {
  stages: StageModels;
  own?: AccountProvider;
}

function ownStages({ provider, planner, coder, reviewer }: AccountProvider): StageModels {
  const choice = (name: string): ModelChoice => ({ source: 'account', provider, name });
  return { planner: choice(planner), coder: choice(coder), reviewer: choice(reviewer) };
}

function notConfigured(advice: string): TenonError {
  const message = `No model is configured. ${advice}, or give the account its own with configure-provider.`;
  return new TenonError('MODEL_NOT_CONFIGURED', message);
}

export function createModels({ settings, prepared }: Platform, vault: Vault, egress: EgressClient): Models {
  const platform = readPlatformModels(settings);
  const clients = new LRUCache<string, ProviderClient>({ max: 200 });

  async function configurationOf(accountId: string): Promise<Configuration> {
    const [row] = await prepared<AccountProvider & { plan: Plan }>(FIND_PROVIDER, [accountId]);
    if (row?.provider) return { stages: ownStages(row), own: row };
    if (!platform) throw notConfigured('Set TENON_MODEL (such as openai:gpt-5.4) and its API key');
    if (row?.plan === 'platform-model') return { stages: platform };
    throw notConfigured('Ask the operator for the platform-model plan');
  }

  async function ownEndpoint(accountId: string, own: AccountProvider): Promise<Endpoint> {
    return {
      baseUrl: own.baseUrl ?? officialUrl(own.provider),
      apiKey: own.sealedKey ? await vault.open(own.sealedKey, keyBinding(accountId)) : undefined,
      fetch: accountFetch(egress),
    };
  }

  async function open(accountId: string, { own }: Configuration, choice: ModelChoice): Promise<Model> {
    const key = JSON.stringify([choice.provider, own?.baseUrl, own?.sealedKey]);
    let client = clients.get(key);
    if (!client) {
      const endpoint = own ? await ownEndpoint(accountId, own) : platformEndpoint(settings, choice.provider);
      client = await connectProvider(choice.provider, endpoint);
      clients.set(key, client);
    }
    return createModel(choice, client);
  }

  return {
    async choose(accountId) {
      const { stages, own } = await configurationOf(accountId);
      // A model without its key is not configured.
      if (!own) for (const { provider } of Object.values(stages)) platformEndpoint(settings, provider);
      return stages;
    },

    async open(accountId, choice) {
      const configuration = await configurationOf(accountId);
      const isOffered = Object.values(configuration.stages).some(
        ({ source, provider }) => source === choice.source && provider === choice.provider,
      );
      if (isOffered) return open(accountId, configuration, choice);
      const message = `The provider has changed since ${choice.name} was chosen. Start a new session.`;
      throw new TenonError('MODEL_CHANGED', message);
    },

    async resolve(accountId, model) {
      const configuration = await configurationOf(accountId);
      const { coder } = configuration.stages;
      const { provider = coder.provider, name } = model ? splitModel(model) : coder;
      if (configuration.own && provider !== coder.provider) {
        const message = `${model} needs the provider "${provider}", and the account's own is "${coder.provider}".`;
        throw new TenonError('MODEL_NOT_CONFIGURED', message);
      }
      return open(accountId, configuration, { source: coder.source, provider, name });
    },
  };
}
