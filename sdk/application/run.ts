import type { ApplicationReply, Invocation } from '../contracts/application.ts';
import type { Json } from '../contracts/json.ts';
import { report } from './callback.ts';
import { messageOf, parseOrFail, ToolFailure } from './failure.ts';
import type { ConfiguredTool, ResultOptions, ToolCall, ToolContext } from './tool.ts';

/** Runs business code for a call that has been checked. Throws only when that code did not finish. */
export async function runTool(
  { definition, declaration }: ConfiguredTool,
  invocation: Invocation,
  call: ToolCall,
): Promise<ApplicationReply> {
  const isV2 = invocation.contract === 'http-tool/v2';
  const options = await parseOrFail(
    definition.options,
    declaration.options ?? {},
    'incompatible_tool',
    'The options are not valid.',
  );
  const input = await parseOrFail(
    definition.input,
    invocation.input,
    'invalid_input',
    'The input is not valid.',
  );
  let reply: ApplicationReply | undefined;
  let finishing: Promise<void> | undefined;

  async function deliver(given: unknown, content?: string): Promise<void> {
    const lead = 'The tool ran, but its output is not valid.';
    const value = ((await parseOrFail(definition.output, given, 'invalid_output', lead)) ?? null) as Json;
    // From here the work is done. If Tenon misses the finish, it must hear "unknown", never "failed".
    reply = isV2 ? { type: 'completed' } : { type: 'success', value };
    if (isV2) await report(invocation, 'finish', { status: 'ok', value, content });
  }

  function finish(value: unknown, { content }: ResultOptions = {}): Promise<void> {
    if (finishing) throw new Error('This call has already finished.');
    finishing = deliver(value, content);
    // It is awaited below, whether or not the tool awaits it.
    finishing.catch(() => {});
    return finishing;
  }

  async function emitResult(value: unknown, { content }: ResultOptions = {}): Promise<void> {
    if (!isV2) throw new Error('emitResult needs the protocol http-tool/v2.');
    await report(invocation, 'result', { status: 'ok', value: value as Json, content });
  }

  // Copied as descriptors, since a call's identity may be getters that refuse.
  const context = Object.defineProperties(
    { options, finish, emitResult },
    Object.getOwnPropertyDescriptors(call),
  );
  call.signal.throwIfAborted();
  try {
    const returned = await definition.run(input, context as ToolContext);
    await (finishing ?? finish(returned));
  } catch (error) {
    await finishing?.catch(() => {});
    if (reply) return reply;
    if (error instanceof ToolFailure) throw error;
    if (!call.signal.aborted) throw new ToolFailure('tool_error', messageOf(error));
    // Tenon hung up, so it may be waiting for a finish rather than for this reply.
    if (isV2) await report(invocation, 'finish', { status: 'unknown' }).catch(() => {});
    throw error;
  }
  return reply!;
}
