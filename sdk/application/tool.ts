import type { ToolDeclaration } from '../contracts/application.ts';
import type { CallIdentity } from '../contracts/call-signature.ts';
import { TenonError } from '../contracts/error.ts';
import { parseJson, stringifyJson } from '../contracts/json.ts';
import type { InputOf, OutputOf, ToolSchema } from './schema.ts';

/** One call, as `authorize` and `run` see it. Reading who it is for throws unless the handler has the credential. */
export interface ToolCall extends CallIdentity {
  /** The conversation's id. */
  sessionId: string;
  /** Grows with each call in the conversation. */
  sequence: number;
  /** The tool's name. */
  tool: string;
  deadline: Date;
  /** Aborts at the deadline, and when Tenon hangs up, as it does when the turn is cancelled. */
  signal: AbortSignal;
}

export interface ResultOptions {
  /** What the model reads in place of the value. */
  content?: string;
}

export interface ToolContext<Output = unknown, Options = unknown> extends ToolCall {
  options: Options;
  /** Ends the call. It resolves once Tenon has committed the result. */
  finish(value: Output, options?: ResultOptions): Promise<void>;
  /** Reports a partial result, which the model reads even if the call then fails. It needs `http-tool/v2`. */
  emitResult(value: unknown, options?: ResultOptions): Promise<void>;
}

export interface ToolDefinition<
  Input extends ToolSchema,
  Output extends ToolSchema,
  Options extends ToolSchema,
> {
  name: string;
  /** For the model: what it does, and when to use it. */
  description: string;
  input: Input;
  output?: Output;
  /** Settings that you choose where you use the tool. The model never sees them. */
  options?: Options;
  /** Call `ctx.finish`, or return the output. An error's message goes to the model. */
  run(
    input: OutputOf<Input>,
    ctx: ToolContext<InputOf<Output>, OutputOf<Options>>,
  ): InputOf<Output> | void | Promise<InputOf<Output> | void>;
}

/** A tool with its options, for `createToolHandler` and `applications.save`. */
export interface ConfiguredTool {
  declaration: ToolDeclaration;
  definition: ToolDefinition<ToolSchema, ToolSchema, ToolSchema>;
}

type Configure<Options> = (
  ...options: object extends Options ? [options?: Options] : [options: Options]
) => ConfiguredTool;

/** Declares a function of your application, once, for both its handler and its registration. */
export function tool<
  Input extends ToolSchema,
  Output extends ToolSchema = ToolSchema,
  Options extends ToolSchema = ToolSchema<object, object>,
>(definition: ToolDefinition<Input, Output, Options>): Configure<InputOf<Options>> {
  const { name, description, input, output } = definition;
  if (typeof input?.toJSONSchema !== 'function') {
    throw new TenonError('INVALID_REQUEST', `The input of "${name}" must be a schema of zod 4.2 or later.`);
  }
  const inputSchema = input.toJSONSchema({ io: 'input' });
  const outputSchema = output?.toJSONSchema({ unrepresentable: 'any' });
  return (...[options]) => ({
    declaration: parseJson(stringifyJson({ name, description, inputSchema, outputSchema, options })),
    definition: definition as ConfiguredTool['definition'],
  });
}

/** A handler may serve several contracts under one name. The first of them is the one to register. */
export function declarationsOf<Plain>(
  tools: readonly (ConfiguredTool | Plain)[],
): (ToolDeclaration | Plain)[] {
  const names = new Set<string>();
  return tools.flatMap((each): (ToolDeclaration | Plain)[] => {
    const { declaration } = each as Partial<ConfiguredTool>;
    if (!declaration) return [each as Plain];
    return names.has(declaration.name) ? [] : (names.add(declaration.name), [declaration]);
  });
}
