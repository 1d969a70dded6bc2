import type { Config } from '../../sdk/contracts/access.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { RequestPreview } from '../../sdk/contracts/execution.ts';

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
  /** Every request counts as a read, because the account reviewed the action as such. */
  sideEffectFree?: boolean;
  /** Awaited before the first byte of a write. If it throws, nothing is sent. */
  beforeWrite(request: Pick<RequestPreview, 'method' | 'url'>): Promise<void>;
  /** Ends the run at its first write, which is shown and not sent. */
  previewWrites?: boolean;
  signal?: AbortSignal;
}
