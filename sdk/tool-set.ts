import type { Connection, RequestOptions } from './connection.ts';
import { TenonError } from './contracts/error.ts';
import type { ExecutionError } from './contracts/execution.ts';
import { parseJson, stringifyJson, type Json } from './contracts/json.ts';
import { errorForModel, modelInput, nameTools, type NamedTool } from './named-tools.ts';

export interface ToolSetOptions {
  /** An execution key implies its own. */
  tenantId?: string;
  /** Keeps only the tools that this agent may use. */
  filter?(tool: NamedTool): boolean;
  /** The end user whose own OAuth grants apply. */
  userId?: string;
  delegatedToken?: string;
}

export interface CallOptions extends Pick<RequestOptions, 'signal'> {
  idempotencyKey?: string;
}

export type ToolResult = { ok: true; output: Json } | { ok: false; error: ExecutionError };

type ObjectSchema = Record<string, unknown> & { type: 'object' };

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: ObjectSchema;
}

export interface VercelTool<Schema> {
  description: string;
  inputSchema: Schema;
  strict: false;
  execute(input: unknown, options: { abortSignal?: AbortSignal }): Promise<ToolResult>;
  toModelOutput(call: { output: ToolResult }): { type: 'text' | 'error-text'; value: string };
}

/** Refusals that are about one tool, and that a model can be told. Any other is the host's to handle, and is thrown. */
const ABOUT_THE_TOOL = new Set([
  'NOT_FOUND',
  'VERSION_CONFLICT',
  'IMPLEMENTATION_DISABLED',
  'SETUP_REQUIRED',
  'PERMISSION_REVIEW_REQUIRED',
  'LIMIT_EXCEEDED',
]);

function refusal(code: ExecutionError['code'], message: string): ToolResult {
  return { ok: false, error: { code, message, source: 'platform' } };
}

function toText(result: ToolResult): string {
  return stringifyJson(result.ok ? result.output : errorForModel(result.error));
}

function define(tool: NamedTool): ToolDefinition {
  const { name, description } = tool.resource;
  return { name: tool.name, description: description || name, parameters: modelInput(tool).schema };
}

/**
 * A tenant's published tools, for an agent loop of your own. It is a snapshot: a tool that has been published
 * again since is not run, and its call fails with `VERSION_CONFLICT`.
 */
export class ToolSet {
  /** True once a call has found that a tool has changed or gone. Load the tools again before the next step. */
  stale = false;
  readonly tools: NamedTool[];
  readonly #connection: Connection;
  readonly #options: ToolSetOptions;

  constructor(connection: Connection, tools: NamedTool[], options: ToolSetOptions) {
    this.#connection = connection;
    this.#options = options;
    this.tools = tools;
  }

  /** For `responses.create`. */
  openai(): (ToolDefinition & { type: 'function'; strict: false })[] {
    return this.tools.map((tool) => ({ type: 'function', ...define(tool), strict: false }));
  }

  /** For `chat.completions.create`. */
  openaiChat(): { type: 'function'; function: ToolDefinition }[] {
    return this.tools.map((tool) => ({ type: 'function', function: define(tool) }));
  }

  /** For `messages.create`. */
  anthropic(): { name: string; description: string; input_schema: ObjectSchema }[] {
    return this.tools.map(define).map(({ parameters, ...rest }) => ({ ...rest, input_schema: parameters }));
  }

  /** For `generateText` and `streamText`, which run the calls themselves. Pass `jsonSchema` from `ai`. */
  vercel<Schema>(jsonSchema: (schema: never) => Schema): Record<string, VercelTool<Schema>> {
    const entries = this.tools.map(define).map(({ name, description, parameters }) => {
      const tool: VercelTool<Schema> = {
        description,
        inputSchema: jsonSchema(parameters as never),
        strict: false,
        execute: (input, { abortSignal }) => this.call(name, input, { signal: abortSignal }),
        toModelOutput: ({ output }) => ({ type: output.ok ? 'text' : 'error-text', value: toText(output) }),
      };
      return [name, tool] as const;
    });
    return Object.fromEntries(entries);
  }

  /** Runs a tool by the name and with the arguments that a model gave. */
  async call(
    name: string,
    input: unknown,
    { idempotencyKey, signal }: CallOptions = {},
  ): Promise<ToolResult> {
    const tool = this.tools.find((candidate) => candidate.name === name);
    if (!tool) return refusal('NOT_FOUND', `There is no tool "${name}".`);
    const { tenantId, userId, delegatedToken } = this.#options;
    const { implementationId, version, resource } = tool;
    const target = { tenantId: tenantId!, implementationId, version, resource: resource.key, userId };
    try {
      const request = { ...target, idempotencyKey, input: modelInput(tool).restore(input) };
      const result = await this.#connection.request('run', request, { signal, delegatedToken });
      return result.ok ? { ok: true, output: result.output } : { ok: false, error: result.error };
    } catch (error) {
      if (!(error instanceof TenonError && ABOUT_THE_TOOL.has(error.code))) throw error;
      this.stale ||= error.code !== 'LIMIT_EXCEEDED';
      return refusal(error.code, error.message);
    }
  }

  /** Runs a `function_call` item, and gives the item that answers it. */
  async answerOpenAI(
    call: { call_id: string; name: string; arguments: string },
    options?: CallOptions,
  ): Promise<{ type: 'function_call_output'; call_id: string; output: string }> {
    return {
      type: 'function_call_output',
      call_id: call.call_id,
      output: await this.#callWithText(call, options),
    };
  }

  /** Runs one of a message's `tool_calls`, and gives the message that answers it. */
  async answerOpenAIChat(
    call: { id: string; function: { name: string; arguments: string } },
    options?: CallOptions,
  ): Promise<{ role: 'tool'; tool_call_id: string; content: string }> {
    return { role: 'tool', tool_call_id: call.id, content: await this.#callWithText(call.function, options) };
  }

  /** Runs a `tool_use` block, and gives the block that answers it. */
  async answerAnthropic(
    call: { id: string; name: string; input: unknown },
    options?: CallOptions,
  ): Promise<{ type: 'tool_result'; tool_use_id: string; content: string; is_error: boolean }> {
    const result = await this.call(call.name, call.input, options);
    return { type: 'tool_result', tool_use_id: call.id, content: toText(result), is_error: !result.ok };
  }

  async #callWithText(call: { name: string; arguments: string }, options?: CallOptions): Promise<string> {
    let input: Json;
    try {
      input = parseJson(call.arguments || '{}');
    } catch {
      return toText(refusal('INVALID_INPUT', 'The arguments are not valid JSON.'));
    }
    return toText(await this.call(call.name, input, options));
  }
}

export async function loadTools(
  connection: Connection,
  extensionKey: string,
  options: ToolSetOptions,
): Promise<ToolSet> {
  const listed = await connection.request('list', { extensionKey, tenantId: options.tenantId });
  const named = nameTools(listed.map(({ id, version, resources }) => ({ id, version: version!, resources })));
  const tools = Array.from(named.values()).filter((tool) => options.filter?.(tool) ?? true);
  return new ToolSet(connection, tools, options);
}
