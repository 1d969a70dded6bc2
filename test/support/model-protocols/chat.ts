import { newId } from '../../../infra/ids.ts';
import {
  checkOpenAi,
  halves,
  refuseIf,
  refuseUnknown,
  toMessage,
  type Answer,
  type Entry,
  type Read,
} from './protocol.ts';

export { openAiError as error } from './protocol.ts';

const FIELDS =
  'model stream stream_options store messages tools tool_choice parallel_tool_calls response_format max_tokens user ' +
  'max_completion_tokens reasoning_effort prompt_cache_key temperature top_p presence_penalty frequency_penalty';

function toEntries(message, previous): Entry[] {
  if (message.role === 'tool') {
    refuseIf(
      previous?.role !== 'tool' && !previous?.tool_calls,
      "A 'tool' message must answer 'tool_calls'.",
    );
    return [{ type: 'result', callId: message.tool_call_id, output: message.content }];
  }
  refuseIf(previous?.tool_calls, "A message with 'tool_calls' must be followed by tool messages.");
  // What the stricter chat templates of open models refuse.
  refuseIf(message.role === 'system' && previous, 'A system message must be the first.');
  refuseIf(message.role === 'user' && /user|tool/.test(previous?.role), 'Roles must alternate.');
  refuseIf(message.content === null && !message.tool_calls, 'content is required.');
  refuseIf(
    message.tool_calls?.some(({ id }) => id.length > 40),
    'A tool call id is too long.',
  );
  return [
    ...(message.reasoning_content ? [{ type: 'reasoning', state: message.reasoning_content }] : []),
    ...(message.content ? [toMessage(message.role, message.content, (part) => part.image_url?.url)] : []),
    ...(message.tool_calls ?? []).map((call) => ({ type: 'call', callId: call.id, ...call.function })),
  ];
}

export function read(body): Read {
  refuseUnknown(body, FIELDS);
  refuseIf(body.tools?.length === 0 || body.tools?.length > 128, 'tools must hold 1 to 128 items.');
  refuseIf(
    !body.tools && ('tool_choice' in body || 'parallel_tool_calls' in body),
    "That option needs 'tools'.",
  );
  refuseIf(body.tools && body.reasoning_effort, 'Function tools with reasoning_effort are not supported.');
  const entries = body.messages.flatMap((message, index) => toEntries(message, body.messages[index - 1]));
  const tools = (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
    name,
    description,
    schema: parameters,
  }));
  checkOpenAi(body, { entries, tools }, body.response_format?.type);
  return { entries, tools };
}

export async function* stream(answer: Answer, body) {
  const head = {
    id: newId('chatcmpl'),
    object: 'chat.completion.chunk',
    created: Math.floor(Date.now() / 1000),
    model: answer.model,
  };
  const data = (fields: object) => `data: ${JSON.stringify({ ...head, ...fields })}\n\n`;
  const chunk = (delta: object, reason: string | null = null) =>
    data({ choices: [{ index: 0, delta, finish_reason: reason }] });

  yield chunk({ role: 'assistant', content: '' });
  if (answer.reasoning) yield chunk({ reasoning_content: answer.reasoning });
  if (answer.refusal) yield chunk({ refusal: answer.refusal });
  for await (const content of answer.text ?? []) yield chunk({ content });
  // Ollama, whose models have a tag after a colon, sends each call whole and can repeat an index.
  const [whole, split] = answer.model.includes(':') ? [answer.calls, []] : [[], answer.calls];
  for (const { id, ...call } of whole) yield chunk({ tool_calls: [{ index: 0, id, function: call }] });
  // The calls' pieces are interleaved, which the protocol allows.
  for (const [index, { id, name }] of split.entries()) {
    yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
  }
  for (const half of [0, 1]) {
    for (const [index, call] of split.entries()) {
      yield chunk({ tool_calls: [{ index, function: { arguments: halves(call.arguments)[half] } }] });
    }
  }
  yield chunk({}, answer.isCut ? 'length' : answer.calls.length > 0 ? 'tool_calls' : 'stop');
  const { input, cached, output, reasoning } = answer.usage;
  const usage = {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens_details: { reasoning_tokens: reasoning },
  };
  if (body.stream_options?.include_usage) yield data({ choices: [], usage });
  yield 'data: [DONE]\n\n';
}
