import { newId, sha256 } from '../../../infra/ids.ts';
import { stringifyJson } from '../../../sdk/contracts/json.ts';
import {
  event,
  halves,
  nodesOf,
  refuseIf,
  refuseUnknown,
  SIGNATURE,
  toMessage,
  type Answer,
  type Entry,
  type Failure,
  type Read,
} from './protocol.ts';

const FIELDS =
  'model stream max_tokens system messages cache_control tools tool_choice thinking output_config metadata';
const ERROR_TYPES = {
  401: 'authentication_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  500: 'api_error',
  529: 'overloaded_error',
};

export function error({ status, message }: Failure) {
  return { type: 'error', error: { type: ERROR_TYPES[status] ?? 'invalid_request_error', message } };
}

const imageOf = ({ source }) => source && (source.url ?? `data:${source.media_type};base64,${source.data}`);

/** A thinking block is bound to the system text, the tools and the messages before it. */
const signatureAt = ({ system, tools, messages }, index: number) =>
  sha256(stringifyJson([system, tools, messages.slice(0, index)]));

function toEntries({ role, content }, previous, signature: () => string): Entry[] {
  refuseIf(role !== 'user' && role !== 'assistant', `Unexpected role "${role}".`);
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  refuseIf(blocks.length === 0, 'All messages must have non-empty content.');
  const asked = Array.isArray(previous?.content)
    ? previous.content.filter(({ type }) => type === 'tool_use')
    : [];
  const answered = blocks.slice(0, asked.length).filter(({ type }) => type === 'tool_result');
  refuseIf(
    answered.length < asked.length,
    'tool_use ids were found without tool_result blocks immediately after.',
  );

  const said = blocks.filter(({ type }) => type === 'text' || type === 'image');
  return blocks.flatMap((block): Entry[] => {
    refuseIf(block.type === 'text' && !block.text.trim(), 'Text blocks must contain non-whitespace text.');
    refuseIf(block.source?.url?.startsWith('data:'), 'Only HTTPS URLs are supported.');
    if (block.type === 'tool_result')
      return [{ type: 'result', callId: block.tool_use_id, output: block.content }];
    if (block.type === 'thinking') {
      refuseIf(block.signature !== signature(), 'Invalid signature in thinking block.');
      refuseUnknown(block, 'type thinking signature');
      return [{ type: 'reasoning', state: SIGNATURE }];
    }
    if (block.type !== 'tool_use') return block === said[0] ? [toMessage(role, said, imageOf)] : [];
    refuseIf(!/^[\w-]+$/.test(block.id), 'tool_use.id does not match its pattern.');
    refuseIf(block.input?.constructor !== Object, 'tool_use.input should be a valid dictionary.');
    return [{ type: 'call', callId: block.id, name: block.name, arguments: stringifyJson(block.input) }];
  });
}

export function read(body): Read {
  refuseUnknown(body, FIELDS);
  refuseIf(!body.max_tokens, 'max_tokens: Field required');
  refuseIf(
    body.thinking && ['any', 'tool'].includes(body.tool_choice?.type),
    'Thinking may not be enabled when tool_choice forces tool use.',
  );
  refuseIf(
    body.thinking?.type === 'adaptive' && /-4-5/.test(body.model),
    'Adaptive thinking is not supported on this model.',
  );
  refuseIf(
    /-5-\d$/.test(body.model) && ['any', 'tool'].includes(body.tool_choice?.type),
    'A forced tool_choice is not supported for this model.',
  );
  refuseIf(body.messages.at(-1)?.role !== 'user', 'The conversation must end with a user message.');
  const tools = (body.tools ?? []).map(({ name, description, input_schema }) => ({
    name,
    description,
    schema: input_schema,
  }));
  for (const node of tools.flatMap(({ schema }) => [...nodesOf(schema)])) {
    const refused = Object.keys(node.properties ?? {}).find((name) => !/^[\w.-]{1,64}$/.test(name));
    refuseIf(refused, `Property key '${refused}' does not match its pattern.`);
  }
  const entries = body.messages.flatMap((message, index) =>
    toEntries(message, body.messages[index - 1], () => signatureAt(body, index)),
  );
  return { entries: body.system ? [toMessage('system', body.system, imageOf), ...entries] : entries, tools };
}

export async function* stream(answer: Answer, body) {
  let index = -1;
  const start = (content_block: object) =>
    event({ type: 'content_block_start', index: ++index, content_block });
  const delta = (type: string, fields: object) =>
    event({ type: 'content_block_delta', index, delta: { type, ...fields } });
  const stop = () => event({ type: 'content_block_stop', index });
  const { input, cached, output, reasoning } = answer.usage;
  const usage = {
    input_tokens: input - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: 1,
  };

  const message = {
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model: answer.model,
    content: [],
    usage,
  };
  yield event({ type: 'message_start', message }) + event({ type: 'ping' });
  if (answer.reasoning !== undefined) {
    yield (
      start({ type: 'thinking', thinking: '', signature: '' }) +
      delta('thinking_delta', { thinking: answer.reasoning })
    );
    yield delta('signature_delta', { signature: signatureAt(body, body.messages.length) }) + stop();
  }
  if (answer.text || answer.refusal) {
    yield start({ type: 'text', text: '' });
    for await (const text of answer.text ?? [answer.refusal]) yield delta('text_delta', { text });
    yield stop();
  }
  for (const call of answer.calls) {
    yield start({ type: 'tool_use', id: call.id, name: call.name, input: {} });
    for (const partial_json of halves(call.arguments)) yield delta('input_json_delta', { partial_json });
    yield stop();
  }
  const ordinary = answer.calls.length > 0 ? 'tool_use' : 'end_turn';
  yield event({
    type: 'message_delta',
    delta: { stop_reason: answer.isCut ? 'max_tokens' : answer.refusal ? 'refusal' : ordinary },
    usage: { output_tokens: output, output_tokens_details: { thinking_tokens: reasoning } },
  });
  yield event({ type: 'message_stop' });
}
