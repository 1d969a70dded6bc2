import { sha256 } from '../../infra/ids.ts';
import { canonicalJson, parseJson } from '../../sdk/contracts/json.ts';
import type { CallMode } from './tables.ts';

/** Who asks what of which implementation or application. */
export interface Call {
  accountId: string;
  tenantId: string | null;
  userHash?: string;
  mode: CallMode;
  subjectId: string;
  tool?: string;
  /** The published version, or the draft or application revision. */
  version?: number;
  /** The response whose turn makes the call. */
  parentId?: string;
  idempotencyKey?: string;
  /** JSON text. */
  input: string;
}

/** How a call ended. `result` is JSON text, and holds everything but the output. */
export interface Ending {
  state: 'done' | 'unknown';
  errorCode: string | null;
  result: string;
  output: string | null;
  durationMs: number;
}

/** A call that has ended. `result` is null if its process died after a write left. */
export interface EndedCall extends Pick<Ending, 'output'> {
  id: string;
  tool: string | null;
  version: number | null;
  result: string | null;
  startedAt: Date;
}

/** A key counts within its account, tenant and user. One that a caller chose never meets one of Tenon's. */
export function dedupeKeyOf({
  accountId,
  tenantId,
  userHash,
  mode,
  idempotencyKey,
}: Omit<Call, 'subjectId' | 'input'>): string {
  return sha256(JSON.stringify([accountId, tenantId, userHash, mode, idempotencyKey]));
}

/** The same for two calls that ask the same, however their input is written. */
export function requestHashOf({ subjectId, tool, input }: Call): string {
  return sha256(canonicalJson([subjectId, tool, parseJson(input)]));
}
