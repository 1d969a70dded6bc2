import type { OutputWriter } from './output-writer.ts';
import type { FinishReason, ModelRequest, Usage } from './types.ts';

/** Where a provider answers, and with whose key. */
export interface Endpoint {
  baseUrl: string;
  apiKey: string | undefined;
  fetch?: typeof fetch;
}

export interface Ending {
  finish: FinishReason;
  usage: Usage;
}

/** Sends a prepared request in one wire protocol. Answers `undefined` if the stream ended before the reply did. */
export type Send = (
  model: string,
  request: ModelRequest,
  output: OutputWriter,
  signal: AbortSignal | undefined,
) => Promise<Ending | undefined>;

export interface Adapter {
  connect(endpoint: Endpoint): Send;
}
