import type { Platform } from '../../infra/platform.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { MessageItem, ToolCallItem, ToolResultItem } from '../models/types.ts';
import type { Entry, TurnRequest } from './types.ts';

const HISTORY_CHARACTERS = 240_000;
/** History is dropped in large pieces, so that the provider's prompt cache holds between two cuts. */
const CUT_CHARACTERS = 80_000;

export function userText(text: string): MessageItem {
  return { type: 'message', role: 'user', content: [{ type: 'text', text }] };
}

export function isUserMessage(entry: Entry): entry is MessageItem {
  return entry.type === 'message' && entry.role === 'user';
}

const PRUNED = userText('[The start of this conversation is left out for length.]');
const NO_RESULT = 'This call has no result: the user went on without approving or completing it.';

// The limit makes each parent one lookup. A join may be planned as a scan of the table for each turn.
const READ_CHAIN = `
  with recursive chain as (
    select parent_id, position, transcript from responses where id = $1
    union all
    select r.parent_id, r.position, r.transcript
    from chain, lateral (select * from responses where id = chain.parent_id limit 1) r where r.history_end > $2
  )
  select transcript, parent_id is not null as "hasParent" from chain order by position`;

/** The turns that lead up to this one, as far back as the budget goes. */
export async function readHistory({ prepared }: Platform, parent: TurnRequest['parent']): Promise<Entry[]> {
  if (!parent) return [];
  const cut = Math.ceil((parent.historyEnd - HISTORY_CHARACTERS) / CUT_CHARACTERS) * CUT_CHARACTERS;
  const turns = await prepared<{ transcript: string; hasParent: boolean }>(READ_CHAIN, [parent.id, cut]);
  const entries = turns.flatMap(({ transcript }) => parseJson<Entry[]>(transcript));
  return turns[0]?.hasParent ? [PRUNED, ...entries] : entries;
}

/** Where to cut next, for a model that found the history too long: at a user's message, about half way on. */
export function nextCut(entries: Entry[], pruned: number): number | undefined {
  const starts = entries.flatMap((entry, index) => (index > pruned && isUserMessage(entry) ? [index] : []));
  return starts[Math.floor(starts.length / 2)];
}

/** Leaves out the first `count` entries, but for system messages. */
export function prune(entries: Entry[], count: number): Entry[] {
  if (count === 0) return entries;
  const kept = entries.slice(0, count).filter((entry) => entry.type === 'message' && entry.role === 'system');
  return [...kept, PRUNED, ...entries.slice(count)];
}

/** Each result belongs to the latest call before it that has its id. */
export function matchResults(entries: Entry[]): Map<ToolCallItem & Entry, ToolResultItem | undefined> {
  const results = new Map<ToolCallItem, ToolResultItem | undefined>();
  const open = new Map<string, ToolCallItem>();
  for (const entry of entries) {
    if (entry.type === 'tool_call') {
      open.set(entry.callId, entry);
      results.set(entry, undefined);
    } else if (entry.type === 'tool_result' && open.has(entry.callId)) {
      results.set(open.get(entry.callId)!, entry);
      open.delete(entry.callId);
    }
  }
  return results;
}

/**
 * Puts history in the order that providers require: each group of calls is followed at once by exactly one
 * result for each, and no call id repeats. A result whose call was pruned goes too.
 */
export function pairCalls(entries: Entry[]): Entry[] {
  const results = matchResults(entries);
  const usedIds = new Set<string>();
  const paired: Entry[] = [];
  let due: Entry[] = [];
  for (const entry of entries) {
    if (entry.type !== 'tool_call') {
      paired.push(...due);
      due = [];
      if (entry.type !== 'tool_result') paired.push(entry);
      continue;
    }
    const callId = usedIds.has(entry.callId) ? `repeated_call_${paired.length}` : entry.callId;
    usedIds.add(callId);
    paired.push({ ...entry, callId });
    due.push({
      ...(results.get(entry) ?? { type: 'tool_result', output: NO_RESULT, isError: true }),
      callId,
    });
  }
  return [...paired, ...due];
}

/** Images are for their own turn. Later ones are told only that there was one. */
export function withoutImages(entry: Entry): Entry {
  if (entry.type !== 'message') return entry;
  const text = '[An image was attached here. It is no longer available.]';
  return {
    ...entry,
    content: entry.content.map((part) => (part.type === 'image' ? { type: 'text', text } : part)),
  };
}
