import { newId } from '../../../infra/ids.ts';
import {
  checkOpenAi,
  event,
  halves,
  refuseIf,
  refuseUnknown,
  SIGNATURE,
  toMessage,
  type Answer,
  type Entry,
  type Read,
} from './protocol.ts';

export { openAiError as error } from './protocol.ts';

const FIELDS =
  'model stream store instructions input tools tool_choice parallel_tool_calls text max_output_tokens ' +
  'prompt_cache_key reasoning include temperature top_p metadata user truncation';

function toEntry(item, next): Entry {
  if (item.type === 'function_call')
    return { type: 'call', callId: item.call_id, name: item.name, arguments: item.arguments };
  if (item.type === 'function_call_output')
    return { type: 'result', callId: item.call_id, output: item.output };
  if (item.type === 'reasoning') {
    refuseIf(item.encrypted_content !== SIGNATURE, 'The encrypted content could not be verified.');
    const isFollowed = ['function_call', 'reasoning'].includes(next?.type) || next?.role === 'assistant';
    refuseIf(!isFollowed, "An item of type 'reasoning' was provided without its required following item.");
    return { type: 'reasoning', state: item.encrypted_content };
  }
  const allowed = item.role === 'assistant' ? ['output_text', 'refusal'] : ['input_text', 'input_image'];
  refuseIf(
    Array.isArray(item.content) && item.content.some((part) => !allowed.includes(part.type)),
    'Invalid content type.',
  );
  return toMessage(item.role, item.content, (part) => part.image_url);
}

export function read(body): Read {
  refuseUnknown(body, FIELDS);
  refuseIf(body.max_output_tokens < 16, 'max_output_tokens is below the minimum of 16.');
  const input = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
  refuseIf(
    input.some((item) => item.call_id?.length > 64),
    'call_id is too long.',
  );
  const entries = input.map((item, index) => toEntry(item, input[index + 1]));
  const tools = (body.tools ?? []).map(({ name, description, parameters }) => ({
    name,
    description,
    schema: parameters,
  }));
  checkOpenAi(body, { entries, tools }, body.text?.format?.type);
  if (body.instructions)
    entries.unshift({ type: 'message', role: 'system', text: body.instructions, images: [] });
  return { entries, tools };
}

export async function* stream(answer: Answer) {
  const output: object[] = [];
  let sequence = 0;
  const emit = (type: string, fields: object) =>
    event({ type: `response.${type}`, sequence_number: sequence++, ...fields });
  const about = (item) => ({ item_id: item.id, output_index: output.length });
  const added = (item) => emit('output_item.added', { output_index: output.length, item });
  const done = (item) => emit('output_item.done', { output_index: output.push(item) - 1, item });
  const response = {
    id: newId('resp'),
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model: answer.model,
    output,
  };

  yield emit('created', { response: { ...response, status: 'in_progress' } });
  if (answer.reasoning !== undefined) {
    const item = { type: 'reasoning', id: newId('rs'), summary: [] };
    yield added(item);
    yield emit('reasoning_summary_text.delta', { ...about(item), summary_index: 0, delta: answer.reasoning });
    yield done({
      ...item,
      summary: [{ type: 'summary_text', text: answer.reasoning }],
      encrypted_content: SIGNATURE,
    });
  }
  if (answer.text || answer.refusal) {
    const item = { type: 'message', id: newId('msg'), role: 'assistant', status: 'in_progress', content: [] };
    const [type, field] = answer.refusal ? ['refusal', 'refusal'] : ['output_text', 'text'];
    const part = { type, [field]: '', annotations: [] };
    const place = { ...about(item), content_index: 0 };
    yield added(item) + emit('content_part.added', { ...place, part });
    for await (const delta of answer.text ?? [answer.refusal]) {
      part[field] += delta;
      yield emit(`${type}.delta`, { ...place, delta });
    }
    yield (
      emit(`${type}.done`, { ...place, [field]: part[field] }) + emit('content_part.done', { ...place, part })
    );
    yield done({ ...item, status: 'completed', content: [part] });
  }
  for (const call of answer.calls) {
    const item = { type: 'function_call', id: newId('fc'), call_id: call.id, name: call.name, arguments: '' };
    yield added(item);
    for (const delta of halves(call.arguments))
      yield emit('function_call_arguments.delta', { ...about(item), delta });
    yield done({ ...item, status: 'completed', arguments: call.arguments });
  }
  const status = answer.isCut ? 'incomplete' : 'completed';
  const usage = {
    input_tokens: answer.usage.input,
    input_tokens_details: { cached_tokens: answer.usage.cached },
    output_tokens: answer.usage.output,
    output_tokens_details: { reasoning_tokens: answer.usage.reasoning },
    total_tokens: answer.usage.input + answer.usage.output,
  };
  const incomplete_details = answer.isCut ? { reason: 'max_output_tokens' } : null;
  yield emit(status, { response: { ...response, status, incomplete_details, usage } });
}
