import { describeIssues, toIssues } from '../contracts/values.ts';
import type { ToolSchema } from './schema.ts';

type FailureCode =
  | 'timeout'
  | 'denied'
  | 'incompatible_tool'
  | 'tool_error'
  | 'invalid_input'
  | 'invalid_output';

/** A failure that the protocol has a code for. */
export class ToolFailure extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function parseOrFail(
  schema: ToolSchema | undefined,
  value: unknown,
  code: FailureCode,
  lead: string,
): Promise<unknown> {
  if (!schema) return value;
  const parsed = await schema.safeParseAsync(value);
  if (parsed.success) return parsed.data;
  throw new ToolFailure(code, `${lead} ${describeIssues(toIssues(parsed.error))}`);
}
