import {
  applicationLimits,
  invocation as invocationSchema,
  type ApplicationReply,
  type Invocation,
} from '../contracts/application.ts';
import { verifyCall, type CallIdentity } from '../contracts/call-signature.ts';
import { TenonError } from '../contracts/error.ts';
import { parseUntrustedJson, stringifyJson } from '../contracts/json.ts';
import { formatBytes } from '../contracts/limits.ts';
import { contractChanges } from '../contracts/tool-contract.ts';
import { describeIssues, toIssues } from '../contracts/values.ts';
import { messageOf, ToolFailure } from './failure.ts';
import { runTool } from './run.ts';
import type { ConfiguredTool, ToolCall } from './tool.ts';

export interface ToolHandlerOptions {
  /** List a tool twice, new contract first, to serve both during a deploy. */
  tools: readonly ConfiguredTool[];
  /**
   * The application's credential, which every request must be signed with. Give two while you rotate it.
   * By default `TENON_APPLICATION_CREDENTIAL`.
   */
  credential?: string | readonly string[];
  /** Your own check, before each call. Throw or return false to deny it. With no credential, it is the only check. */
  authorize?(request: Request, call: ToolCall): unknown;
}

export type ToolHandler = (request: Request) => Promise<Response>;

function answer(body: object, status = 200, headers = {}): Response {
  return new Response(stringifyJson(body), {
    status,
    headers: { 'content-type': 'application/json', ...headers },
  });
}

async function readInvocation(request: Request): Promise<{ text: string; invocation: Invocation }> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      if ((size += chunk.length) <= applicationLimits.requestBytes) return stream.enqueue(chunk);
      throw new TenonError(
        'LIMIT_EXCEEDED',
        `A request may be ${formatBytes(applicationLimits.requestBytes)} at most.`,
      );
    },
  });
  const text = await new Response(request.body?.pipeThrough(limit)).text();
  const parsed = invocationSchema.safeParse(parseUntrustedJson(text));
  if (!parsed.success) throw new Error(describeIssues(toIssues(parsed.error)));
  if (parsed.data.contract === 'http-tool/v2' && !parsed.data.callback)
    throw new Error('callback: is required');
  return { text, invocation: parsed.data };
}

function findTool(tools: readonly ConfiguredTool[], { tool, options }: Invocation): ConfiguredTool {
  const named = tools.filter(({ declaration }) => declaration.name === tool.name);
  const changes = named.map(({ declaration }) => contractChanges(declaration, { ...tool, options }));
  const match = named[changes.findIndex((issues) => issues.length === 0)];
  if (match) return match;
  const why = changes[0]
    ? `serves another contract for "${tool.name}" (${describeIssues(changes[0])})`
    : `has no tool "${tool.name}"`;
  throw new ToolFailure(
    'incompatible_tool',
    `This handler ${why}. Save the application again, or serve both contracts.`,
  );
}

/** Headers that nobody has verified must not be mistaken for who is calling. */
function withIdentity(
  call: Omit<ToolCall, keyof CallIdentity>,
  identity: CallIdentity | undefined,
): ToolCall {
  if (identity) return { ...call, ...identity };
  const get = (): never => {
    throw new Error(
      'Give createToolHandler the credential. Without it, the tenant and user are not verified.',
    );
  };
  return Object.defineProperties(call, {
    tenantId: { get },
    user: { get },
    operationKey: { get },
  }) as ToolCall;
}

/** The POST route of an application, on standard `Request` and `Response`. */
export function createToolHandler({ tools, credential, authorize }: ToolHandlerOptions): ToolHandler {
  const credentials = [credential ?? (globalThis.process?.env.TENON_APPLICATION_CREDENTIAL || [])].flat();
  if (credentials.length === 0 && !authorize) {
    throw new TenonError(
      'INVALID_REQUEST',
      'Give createToolHandler a credential, or an authorize function that checks it.',
    );
  }
  if (credentials.some((each) => (each?.length ?? 0) < 32)) {
    throw new TenonError('INVALID_REQUEST', "An application's credential has 32 characters or more.");
  }

  async function handle(
    request: Request,
    text: string,
    invocation: Invocation,
    signal: AbortSignal,
  ): Promise<ApplicationReply> {
    const identity = await verifyCall(credentials, request.headers, text);
    if (credentials.length > 0 && !identity) {
      throw new ToolFailure(
        'denied',
        "The request is not signed with this handler's credential, or a clock is wrong.",
      );
    }
    const { sessionId, sequence, tool, deadlineAtMs } = invocation;
    const call = withIdentity(
      { sessionId, sequence, tool: tool.name, deadline: new Date(deadlineAtMs), signal },
      identity,
    );
    try {
      if ((await authorize?.(request, call)) === false) throw new Error('The application denied this call.');
    } catch (error) {
      throw new ToolFailure('denied', messageOf(error));
    }
    return runTool(findTool(tools, invocation), invocation, call);
  }

  return async (request) => {
    if (request.method !== 'POST') return answer({ message: 'Use POST.' }, 405, { allow: 'POST' });
    const read = await readInvocation(request).catch((error: Partial<TenonError>) =>
      answer({ message: error.message }, error.code === 'LIMIT_EXCEEDED' ? 413 : 400),
    );
    if (!('invocation' in read)) return read;

    const timeout = new ToolFailure('timeout', 'The call was stopped before it finished.');
    const [late, expired] = [new AbortController(), Promise.withResolvers<never>()];
    const signal = AbortSignal.any([request.signal, late.signal]);
    const expire = (): void => (late.abort(timeout), expired.reject(timeout));
    const timeLeft = read.invocation.deadlineAtMs - Date.now();
    const timer = setTimeout(expire, Math.min(timeLeft, 2 ** 31 - 1));
    if (timeLeft <= 0) expire();
    try {
      return answer(
        await Promise.race([expired.promise, handle(request, read.text, read.invocation, signal)]),
      );
    } catch (error) {
      const { code, message } =
        error instanceof ToolFailure
          ? error
          : signal.aborted
            ? timeout
            : new ToolFailure('tool_error', messageOf(error));
      return answer({ type: 'failure', code, message });
    } finally {
      clearTimeout(timer);
    }
  };
}
