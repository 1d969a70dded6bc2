import type { Settings } from '../../infra/config.ts';
import { StartError } from '../../infra/start-error.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { provider as providerName } from '../../sdk/contracts/operations/models.ts';
import type { Endpoint } from './adapter.ts';
import type { ModelChoice, Provider, StageModels } from './types.ts';

export function officialUrl(provider: Provider): string {
  return provider === 'anthropic' ? 'https://api.anthropic.com' : 'https://api.openai.com/v1';
}

/** Splits `PROVIDER:NAME`. A colon after anything else is part of the name, as in `qwen3:8b`. */
export function splitModel(text: string): { provider?: Provider; name: string } {
  const [head, ...rest] = text.split(':');
  const provider = providerName.safeParse(head).data;
  return provider && rest.join('') ? { provider, name: rest.join(':') } : { name: text };
}

/** The operator's models. A setting that names no provider stops the start. */
export function readPlatformModels(settings: Settings): StageModels | undefined {
  const read = (
    variable: `TENON_${'' | 'PLANNER_' | 'REVIEWER_'}MODEL`,
    usual?: ModelChoice,
  ): ModelChoice => {
    if (!settings[variable]) return usual!;
    const { provider = usual?.provider, name } = splitModel(settings[variable].trim());
    if (provider) return { source: 'platform', provider, name };
    throw new StartError(`Write ${variable} as openai:NAME, openai-chat:NAME or anthropic:NAME.`);
  };
  if (!settings.TENON_MODEL) return undefined;
  const coder = read('TENON_MODEL');
  const planner = read('TENON_PLANNER_MODEL', coder);
  return { coder, planner, reviewer: read('TENON_REVIEWER_MODEL', planner) };
}

/** The operator's own address is dialled as given, and may need no key. */
export function platformEndpoint(settings: Settings, provider: Provider): Endpoint {
  const prefix = provider === 'anthropic' ? 'ANTHROPIC' : 'OPENAI';
  const [apiKey, baseUrl] = [settings[`${prefix}_API_KEY`], settings[`${prefix}_BASE_URL`]];
  if (apiKey || baseUrl) return { apiKey, baseUrl: baseUrl ?? officialUrl(provider) };
  throw new TenonError(
    'MODEL_NOT_CONFIGURED',
    `Models of "${provider}" need a key. Set ${prefix}_API_KEY, or ${prefix}_BASE_URL for a server of your own.`,
  );
}
