import { TenonError } from '../../sdk/contracts/error.ts';
import { parseUntrustedJson } from '../../sdk/contracts/json.ts';
import type { OutputItem, ToolArguments, ToolCallItem } from './types.ts';

/** A call's input, or the message that goes back to the model as the call's result. */
export function readArguments(call: Pick<ToolCallItem, 'arguments'>): ToolArguments {
  try {
    return { ok: true, input: call.arguments.trim() ? parseUntrustedJson(call.arguments) : {} };
  } catch (error) {
    return { ok: false, message: `The arguments could not be read. ${(error as Error).message}` };
  }
}

/** What the model said, without its reasoning and tool calls. */
export function outputText(output: OutputItem[]): string {
  return output
    .flatMap((item) => (item.type === 'message' ? item.content : []))
    .map((part) => (part.type === 'image' ? '' : part.text))
    .join('');
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): error is TenonError {
  return (
    error instanceof TenonError && ['PROVIDER_RATE_LIMITED', 'PROVIDER_UNAVAILABLE'].includes(error.code)
  );
}
