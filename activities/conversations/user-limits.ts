import { TenonError } from '../../sdk/contracts/error.ts';
import { turnLimits } from '../../sdk/contracts/limits.ts';
import { userFields, type ResponseRequest } from '../../sdk/contracts/response-request.ts';
import type { AgentResponse, ResponseEvent, ResponseItem } from '../../sdk/contracts/responses.ts';

const SETUP_FAULT = /^(PROVIDER|MODEL)_/;

function refuse(what: string): never {
  throw new TenonError('FORBIDDEN', `A user token cannot send ${what}. That needs a server's key.`);
}

/** A user sends only a message, answers to approvals, and what the page knows. */
export function checkUserRequest(request: ResponseRequest): void {
  const field = Object.keys(request).find((name) => !(name in userFields));
  if (field) refuse(`"${field}"`);
  const [message, ...others] = request.input.filter((item) => item.type !== 'mcp_approval_response');
  if (!message) return;
  if (others.length > 0 || message.type !== 'message' || message.role !== 'user') {
    refuse('anything but one message of its own and answers to approvals');
  }
  let characters = 0;
  for (const part of message.content) {
    if (part.type === 'refusal') refuse('a refusal');
    else if (part.type !== 'input_image') characters += part.text.length;
    else if (part.image_url && !part.image_url.startsWith('data:')) refuse("an image's address");
  }
  if (characters > turnLimits.userMessageCharacters) {
    throw new TenonError(
      'LIMIT_EXCEEDED',
      `A message may have at most ${turnLimits.userMessageCharacters} characters.`,
    );
  }
}

function itemForUser(item: ResponseItem): ResponseItem {
  return item.type === 'mcp_call' ? { ...item, arguments: '{}', output: null, error: null } : item;
}

/** Leaves out what is between the host and its tools or its model provider. */
export function responseForUser(response: AgentResponse): AgentResponse {
  const { error, output } = response;
  return {
    ...response,
    instructions: null,
    tools: [],
    metadata: {},
    output: output.map(itemForUser),
    error:
      error && SETUP_FAULT.test(error.code)
        ? { code: error.code, message: 'The agent could not answer.' }
        : error,
  };
}

export function eventForUser(event: ResponseEvent): ResponseEvent {
  if ('response' in event) return { ...event, response: responseForUser(event.response) };
  return 'item' in event ? { ...event, item: itemForUser(event.item) } : event;
}
