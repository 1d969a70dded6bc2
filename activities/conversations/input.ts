import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { turnLimits } from '../../sdk/contracts/limits.ts';
import type { InputItem, InputMessage } from '../../sdk/contracts/response-input.ts';
import type { ApprovalResponse, TurnInput } from '../../sdk/contracts/responses.ts';
import type { TurnIdentity } from '../agents/types.ts';
import type { ContentPart, ReasoningItem } from '../models/types.ts';
import { userText } from './history.ts';
import { isItemOf, responseIdOf } from './ids.ts';
import { checkImage } from './images.ts';
import { openJson, ownerOf } from './sealing.ts';
import type { Entry, TurnServices } from './types.ts';

export interface ReadInput {
  entries: Entry[];
  /** Answers that no later output has acted on yet. */
  answers: ApprovalResponse[];
  /** What the user added since the last output. */
  shown: TurnInput[];
  /** The call id behind each request for approval that the input itself holds. */
  requested: Map<string, string>;
}

type Item<Type> = Extract<InputItem, { type: Type }>;
type ShownMessage = Extract<TurnInput, { type: 'message' }>;

export function declined(callId: string, { reason }: ApprovalResponse): Entry {
  const output = `The user declined this call, so it was not made.${reason ? ` Their reason: ${reason}` : ''}`;
  return { type: 'tool_result', callId, output, isError: true };
}

/** Some clients send back only the id of an earlier item, or a call without its output. */
async function findReferenced(
  { db }: TurnServices,
  owner: TurnIdentity,
  items: InputItem[],
): Promise<Map<unknown, Entry[]>> {
  const ids = items.flatMap((item) =>
    item.type === 'item_reference' || (item.type === 'mcp_call' && !item.output)
      ? [responseIdOf(item.id)]
      : [],
  );
  if (ids.length === 0) return new Map();
  const rows = await db
    .selectFrom('responses')
    .select('transcript')
    .where('id', 'in', [...new Set(ids)])
    .where('accountId', '=', owner.accountId)
    .where('tenantId', '=', owner.tenantId)
    .where('userHash', 'is not distinct from', owner.userHash)
    .execute();
  const entries = rows.flatMap(({ transcript }) => parseJson<Entry[]>(transcript ?? '[]'));
  return Map.groupBy(entries, ({ itemId }) => itemId);
}

function readMessage({ role, content, phase }: InputMessage): { entry: Entry; shown: ShownMessage } {
  const shown: ShownMessage = { type: 'message', role: 'user', content: [] };
  const parts = content.map((part): ContentPart => {
    if (part.type === 'refusal') return { type: 'refusal', text: part.refusal };
    if (part.type !== 'input_image') {
      shown.content.push({ type: 'input_text', text: part.text });
      return { type: 'text', text: part.text };
    }
    if (role !== 'user') throw new TenonError('INVALID_REQUEST', "Only a user's message may have an image.");
    const { url, metadata } = checkImage(part);
    shown.content.push(metadata);
    return { type: 'image', url, detail: part.detail ?? undefined };
  });
  const speaker = role === 'developer' ? 'system' : role;
  return { entry: { type: 'message', role: speaker, content: parts, phase: phase ?? undefined }, shown };
}

function readServerCall(item: Item<'mcp_call'>, requestedAs: string | undefined): Entry[] {
  const { id, name, arguments: input, error } = item;
  const callId = requestedAs ?? id;
  const output = item.output ?? (error ? stringifyJson(error) : '[The output of this call was not kept.]');
  const result: Entry = { type: 'tool_result', callId, output, isError: !!error };
  return requestedAs ? [result] : [{ type: 'tool_call', callId, name, arguments: input }, result];
}

/** Turns the caller's items into what a model is shown, one item after another. */
class InputReader implements ReadInput {
  readonly entries: Entry[] = [];
  readonly shown: TurnInput[] = [];
  answers: ApprovalResponse[] = [];
  readonly requested = new Map<string, string>();
  readonly #referenced: Map<unknown, Entry[]>;

  constructor(referenced: Map<unknown, Entry[]>) {
    this.#referenced = referenced;
  }

  read(item: Exclude<InputItem, Item<'reasoning' | 'compaction'>>): void {
    switch (item.type) {
      case 'message': {
        const { entry, shown } = readMessage(item);
        if (item.role === 'assistant') return this.#addOutput([entry]);
        if (item.role === 'user') this.shown.push(shown);
        return void this.entries.push(entry);
      }
      case 'function_call':
        return this.#addOutput([
          { type: 'tool_call', callId: item.call_id, name: item.name, arguments: item.arguments },
        ]);
      case 'function_call_output': {
        const output = item.output.map(({ text }) => text).join('\n');
        return void this.entries.push({ type: 'tool_result', callId: item.call_id, output });
      }
      case 'mcp_call':
        return this.#addOutput(
          this.#referenced.get(item.id) ??
            readServerCall(item, this.requested.get(item.approval_request_id ?? '')),
        );
      case 'mcp_approval_request':
        return this.#addRequest(item.id, {
          type: 'tool_call',
          callId: item.id,
          name: item.name,
          arguments: item.arguments,
        });
      case 'mcp_approval_response':
        this.answers.push(item);
        return void this.shown.push(item);
      case 'item_reference':
        return this.#addReference(item.id);
    }
  }

  #addReference(id: string): void {
    const entries = this.#referenced.get(id);
    if (!entries)
      throw new TenonError('INVALID_REQUEST', `The input refers to "${id}", which is not a stored item.`);
    if (isItemOf('mcp_approval_request', id)) this.#addRequest(id, entries[0] as Entry & { callId: string });
    else this.#addOutput(entries);
  }

  #addRequest(id: string, call: Entry & { callId: string }): void {
    if (this.requested.has(id)) return;
    this.requested.set(id, call.callId);
    this.entries.push(call);
  }

  /** Output shows that all before it is history, answers to approvals included. */
  #addOutput(entries: Entry[]): void {
    for (const answer of this.answers) {
      const callId = this.requested.get(answer.approval_request_id);
      if (callId && !answer.approve) this.entries.push(declined(callId, answer));
    }
    this.answers = [];
    this.shown.length = 0;
    this.entries.push(...entries);
  }
}

async function openCompaction(services: TurnServices, owner: string, sealed: string): Promise<Entry> {
  const summary = await openJson<string>(services.vault, owner, 'compaction', sealed).catch(() => {
    throw new TenonError(
      'INVALID_REQUEST',
      'This compaction item was not made by Tenon for this tenant and user.',
    );
  });
  return userText(`[A summary of the conversation so far]\n${summary}`);
}

export async function readInput(
  services: TurnServices,
  identity: TurnIdentity,
  items: InputItem[],
): Promise<ReadInput> {
  const owner = ownerOf(identity);
  const reader = new InputReader(await findReferenced(services, identity, items));
  for (const item of items) {
    if (item.type === 'compaction')
      reader.entries.push(await openCompaction(services, owner, item.encrypted_content));
    else if (item.type !== 'reasoning') reader.read(item);
    else if (item.encrypted_content) {
      // Another provider's reasoning is of no use here, and a turn goes well without it.
      const opening = openJson<ReasoningItem>(services.vault, owner, 'reasoning', item.encrypted_content);
      reader.entries.push(
        ...(await opening.then(
          (reasoning) => [reasoning],
          () => [],
        )),
      );
    }
  }
  const parts = reader.shown.flatMap((item) => (item.type === 'message' ? item.content : []));
  if (parts.filter(({ type }) => type === 'input_image').length > turnLimits.images) {
    throw new TenonError('LIMIT_EXCEEDED', `A turn may bring at most ${turnLimits.images} images.`);
  }
  return reader;
}
