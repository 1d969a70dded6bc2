import type { Platform } from '../../infra/platform.ts';
import type { Config } from '../../sdk/contracts/access.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { ExecutionError, HttpFailure, RequestPreview } from '../../sdk/contracts/execution.ts';
import type { Constraints } from '../../sdk/contracts/extension.ts';
import type { Egress } from '../egress/egress.ts';
import type { Vault } from '../vault/vault.ts';

export interface GatewayServices extends Platform {
  vault: Vault;
  egress: Egress;
}

/** An artifact with the approved values that one tenant runs it with. */
export interface Connection {
  accountId: string;
  /** Null while the account tests a shared implementation. */
  tenantId: string | null;
  implementationId: string;
  /** Shared implementations are the account's, so they may use the account's routes. */
  shared: boolean;
  artifact: Artifact;
  config: Config;
  /** Opened secrets by field key. They go no further than the gateway. */
  secrets: Record<string, string>;
}

/** What a caller adds for one run. */
export interface RunContext {
  /** The one-way hash of the end user, whose own OAuth grants then apply. */
  userHash?: string;
  delegatedToken?: string;
  /** Tokens to use as given, by the key of their exchange or flow. For dry runs, which have no real credentials. */
  tokens?: Record<string, string>;
  /** Every request counts as a read, because the account reviewed the action as such. */
  sideEffectFree?: boolean;
  /** Awaited before the first byte of a write. If it throws, nothing is sent. */
  beforeWrite(request: Pick<RequestPreview, 'method' | 'url'>): Promise<void>;
  /** Ends the run at its first write, which is shown and not sent. */
  previewWrites?: boolean;
  signal?: AbortSignal;
}

export interface SessionOptions extends RunContext {
  /** The deadline counts from the opening of the session. */
  constraints: Pick<Constraints, 'timeoutMs' | 'maxHttpCalls'>;
  /** Holds requests to GET and HEAD. */
  readOnly?: boolean;
  /** The caller parses each reply anyway, so a large one is not parsed here too. See `refuse`. */
  callerParses?: boolean;
  /** Exchanges pass over the token cache. */
  freshTokens?: boolean;
}

/** Redacted JSON text, or the redacted error that tool code is to be thrown. */
export type GatewayReply =
  | {
      ok: true;
      json: string;
      /** Set when `json` is unchecked. If it does not parse, this gives the error. */
      refuse?(): Promise<GatewayReply>;
    }
  | { ok: false; error: ExecutionError };

/**
 * The worst state among a run's writes. `none`: no byte of one has left. `answered`: each got a status.
 * `in-flight`: one is under way. `unknown`: one left and got no status.
 */
export type WriteState = 'none' | 'answered' | 'in-flight' | 'unknown';

/** All that one run may do with the network. Its placeholders mean nothing to any other session. */
export interface GatewaySession {
  /** `ctx.credentials`: a placeholder for each credential field that has a value. */
  readonly credentials: Record<string, string>;
  /** Takes an `HttpRequest` as JSON text. Rejects only for a fault of Tenon's own, or of `beforeWrite`. */
  request(requestJson: string): Promise<GatewayReply>;
  /** Answers with the placeholder, as a JSON string, for the token of an exchange or an OAuth flow. */
  exchange(key: string): Promise<GatewayReply>;
  /** For messages, stacks and log lines. */
  redactText(text: string): string;
  /** For the run's output. Takes and gives valid JSON text. */
  redactJson(json: string): Promise<string>;
  /** The five latest failed requests, oldest first. */
  readonly failures: HttpFailure[];
  readonly httpCalls: number;
  readonly writeState: WriteState;
  /** How many writes got a 2xx status. */
  readonly acceptedWrites: number;
  /** The write that `previewWrites` held back. Once it is set, after any `request`, end the run. */
  readonly preview: RequestPreview | undefined;
  /** Aborts what is under way and refuses later requests. Afterwards `writeState` is never `in-flight`. */
  close(): void;
}
