import { observe } from '../../infra/telemetry/observe.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Adapter, Endpoint, Send } from './adapter.ts';
import { OutputWriter } from './output-writer.ts';
import { prepareRequest } from './prepare.ts';
import { toProviderError } from './provider-errors.ts';
import type { FinishReason, Model, ModelChoice, OutputItem, Provider } from './types.ts';

/** The SDKs are large, so each is loaded when it is first needed. */
const adapters: Record<Provider, () => Promise<Adapter>> = {
  openai: () => import('./openai-responses.ts'),
  'openai-chat': () => import('./openai-chat.ts'),
  anthropic: () => import('./anthropic.ts'),
};

export interface ProviderClient {
  send: Send;
  apiKey: string | undefined;
}

export async function connectProvider(provider: Provider, endpoint: Endpoint): Promise<ProviderClient> {
  return { send: (await adapters[provider]()).connect(endpoint), apiKey: endpoint.apiKey };
}

/** The protocols disagree on how an ordinary ending is named, so it is read from the output. */
function finishOf(items: OutputItem[]): FinishReason {
  if (items.some((item) => item.type === 'tool_call')) return 'tool_calls';
  const parts = items.flatMap((item) => (item.type === 'message' ? item.content : []));
  return parts.some((part) => part.type === 'refusal') ? 'refusal' : 'stop';
}

export function createModel(choice: ModelChoice, { send, apiKey }: ProviderClient): Model {
  const label = `${choice.provider}:${choice.name}`;
  // Encrypted reasoning opens only for the organisation that received it.
  const owner = `${choice.source}:${label}`;
  const call: Model['call'] = async (original, { signal, onEvent } = {}) => {
    const { request, restore } = prepareRequest(original, owner);
    const output = new OutputWriter(owner, restore, onEvent);
    const ending = await send(choice.name, request, output, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw error instanceof TenonError ? error : toProviderError(error, choice, apiKey);
    });
    // The SDKs end an aborted stream quietly.
    signal?.throwIfAborted();
    if (!ending) throw new TenonError('PROVIDER_UNAVAILABLE', `The reply of ${label} broke off.`);
    output.close();
    const finish = ending.finish === 'stop' ? finishOf(output.items) : ending.finish;
    return { output: output.items, finish, usage: ending.usage };
  };
  return {
    choice,
    call: (request, options) =>
      observe(
        { kind: 'model', provider: choice.provider, model: choice.name },
        () => call(request, options),
        ({ usage }) => usage,
      ),
  };
}
