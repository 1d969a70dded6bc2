import OpenAI from 'openai';
import { sha256 } from '../../infra/ids.ts';
import type { Endpoint } from './adapter.ts';

export function createOpenAiClient({ baseUrl, apiKey, fetch }: Endpoint): OpenAI {
  return new OpenAI({
    baseURL: baseUrl,
    // The SDK insists on a key, and a local server needs none.
    apiKey: apiKey ?? 'none',
    adminAPIKey: null,
    fetch,
    maxRetries: 0,
    logLevel: 'off',
  });
}

/** The o-series and GPT-5 onwards. They take an effort, and refuse sampling options. */
export function isReasoningModel(name: string): boolean {
  return /^(?:ft:)?(?:o\d|gpt-(?:[5-9]|\d\d(?!-turbo)))/.test(name) && !name.includes('-chat');
}

/** The key has at most 64 characters, and should tell the provider nothing. */
export function toCacheKey(key: string | undefined): string | undefined {
  return key && sha256(key);
}
