export type Protocol = 'openai' | 'openai-chat' | 'anthropic';

/** A request's history, the same for every protocol. */
export type Entry =
  | { type: 'message'; role: string; text: string; images: string[] }
  | { type: 'call'; callId: string; name: string; arguments: string }
  | { type: 'result'; callId: string; output: string }
  | { type: 'reasoning'; state: string };

export interface Read {
  entries: Entry[];
  tools: { name: string; description?: string; schema: Record<string, unknown> }[];
}

export interface Answer {
  model: string;
  reasoning?: string;
  refusal?: string;
  text?: Iterable<string> | AsyncIterable<string>;
  calls: { id: string; name: string; arguments: string }[];
  isCut: boolean;
  usage: { input: number; cached: number; output: number; reasoning: number };
}

export interface Failure {
  status: number;
  message?: string;
  code?: string;
  retryAfter?: number | string;
}

export const SIGNATURE = 'signed-reasoning';

export class Refusal extends Error {}

export function refuseIf(condition: unknown, message: string) {
  if (condition) throw new Refusal(message);
}

export function refuseUnknown(body: object, known: string) {
  const unknown = Object.keys(body).find((key) => !known.split(' ').includes(key));
  refuseIf(unknown, `Unknown parameter: '${unknown}'.`);
}

export const event = (data: { type: string; [field: string]: unknown }) =>
  `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

export const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

export function* nodesOf(schema): Generator<Record<string, unknown>> {
  if (typeof schema !== 'object' || !schema) return;
  yield schema;
  const children = [schema.items, schema.additionalProperties, schema.anyOf, schema.oneOf, schema.allOf];
  for (const child of [...children.flat(), ...Object.values(schema.properties ?? {})]) yield* nodesOf(child);
}

/** What all three providers demand of tools and of the order of calls and results. */
export function checkCommon({ entries, tools }: Read) {
  refuseIf(entries.length === 0, 'At least one message is required.');
  const calls = entries.filter((entry) => entry.type === 'call');
  for (const { name } of [...tools, ...calls])
    refuseIf(!/^[\w-]{1,64}$/.test(name), `Invalid tool name '${name}'.`);
  refuseIf(new Set(tools.map(({ name }) => name)).size < tools.length, 'Tool names must be unique.');
  for (const { name, schema } of tools) {
    const isUnion = ['anyOf', 'oneOf', 'allOf'].some((keyword) => keyword in schema);
    refuseIf(
      schema.type !== 'object' || isUnion,
      `The schema of '${name}' must be a plain object at its root.`,
    );
  }
  const open = new Set<string>();
  for (const entry of entries) {
    if (entry.type === 'call') open.add(entry.callId);
    if (entry.type === 'result')
      refuseIf(!open.delete(entry.callId), `No tool call found for ${entry.callId}.`);
    if (entry.type === 'message' && entry.role === 'user' && open.size > 0) break;
  }
  refuseIf(open.size > 0, `No tool output found for ${[...open]}.`);
}

/** What OpenAI demands in both of its protocols. */
export function checkOpenAi(body, { entries, tools }: Read, format: string | undefined) {
  const reasons = /^(o\d|gpt-[5-9])/.test(body.model);
  for (const name of reasons ? ['temperature', 'top_p', 'max_tokens'] : ['reasoning', 'reasoning_effort']) {
    refuseIf(name in body, `Unsupported parameter: '${name}' is not supported with this model.`);
  }
  refuseIf(body.prompt_cache_key?.length > 64, 'prompt_cache_key is too long.');
  const asksForJson = entries.some((entry) => entry.type === 'message' && /json/i.test(entry.text));
  refuseIf(format === 'json_object' && !asksForJson, "Messages must contain the word 'json'.");
  for (const node of tools.flatMap(({ schema }) => [...nodesOf(schema)])) {
    refuseIf(node.type === 'array' && !node.items, 'Invalid schema: array schema missing items.');
    refuseIf(/\(\?<?[=!]/.test(String(node.pattern)), 'Invalid schema: lookaround is not supported.');
  }
}

export function openAiError({ status, message, code }: Failure) {
  return {
    error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', code: code ?? null },
  };
}

export function toMessage(role: string, content, imageOf): Entry {
  const parts = typeof content === 'string' ? [{ text: content }] : content;
  const text = parts.flatMap((part) => part.text ?? []).join('\n\n');
  return { type: 'message', role, text, images: parts.flatMap((part) => imageOf(part) ?? []) };
}
