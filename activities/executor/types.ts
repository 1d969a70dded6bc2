import type { Resource } from '../../sdk/contracts/artifact.ts';
import type { ExecutionError, LogLine, RequestPreview } from '../../sdk/contracts/execution.ts';
import type { Constraints } from '../../sdk/contracts/extension.ts';
import type { JsonText } from '../../sdk/contracts/json.ts';
import type { Connection, RunContext } from '../gateway/session-types.ts';

export interface ExecutionRequest extends RunContext {
  /** Names one version or draft revision, and so one text of code. */
  programId: string;
  connection: Connection;
  resource: Resource;
  input: JsonText;
  constraints: Constraints;
}

export type Verdict = { ok: true; output: JsonText } | { ok: false; error: ExecutionError };

/** How a run ended. Everything in it is already redacted. */
export type Outcome = Verdict & {
  httpCalls: number;
  logs: LogLine[];
  /** The write that `previewWrites` held back. The run is then `ok`, with a null output. */
  preview?: RequestPreview;
};
