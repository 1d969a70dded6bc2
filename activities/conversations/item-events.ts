import type {
  EventBody,
  ItemStatus,
  OutputMessage,
  Reasoning,
  ResponseItem,
} from '../../sdk/contracts/responses.ts';

/** An item whose text comes a piece at a time. */
export type StreamedItem = OutputMessage | Reasoning;

export function added(index: number, item: ResponseItem): EventBody {
  return { type: 'response.output_item.added', output_index: index, item: structuredClone(item) };
}

export function done(index: number, item: ResponseItem): EventBody {
  return { type: 'response.output_item.done', output_index: index, item };
}

/** The events that close an item's last part. */
function closePart(index: number, item: StreamedItem): EventBody[] {
  const inItem = { item_id: item.id, output_index: index };
  if (item.type === 'reasoning') {
    const part = item.summary[0];
    if (!part) return [];
    return [
      { type: 'response.reasoning_summary_text.done', ...inItem, summary_index: 0, text: part.text },
      { type: 'response.reasoning_summary_part.done', ...inItem, summary_index: 0, part },
    ];
  }
  const part = item.content.at(-1);
  if (!part) return [];
  const inPart = { ...inItem, content_index: item.content.length - 1 };
  return [
    part.type === 'refusal'
      ? { type: 'response.refusal.done', ...inPart, refusal: part.refusal }
      : { type: 'response.output_text.done', ...inPart, text: part.text, logprobs: [] },
    { type: 'response.content_part.done', ...inPart, part },
  ];
}

export function closeItem(index: number, item: StreamedItem, status: ItemStatus): EventBody[] {
  item.status = status;
  return [...closePart(index, item), done(index, item)];
}

function extendSummary(index: number, item: Reasoning, delta: string): EventBody[] {
  const place = { item_id: item.id, output_index: index, summary_index: 0 };
  const events: EventBody[] = [];
  if (!item.summary[0]) {
    item.summary[0] = { type: 'summary_text', text: '' };
    events.push({ type: 'response.reasoning_summary_part.added', ...place, part: { ...item.summary[0] } });
  }
  item.summary[0].text += delta;
  return [...events, { type: 'response.reasoning_summary_text.delta', ...place, delta }];
}

/** Adds text to an item, in a new part if its kind changes, and gives the events that tell of it. */
export function extendItem(
  index: number,
  item: StreamedItem,
  delta: string,
  isRefusal: boolean,
): EventBody[] {
  if (item.type === 'reasoning') return extendSummary(index, item, delta);
  let part = item.content.at(-1);
  const events: EventBody[] = [];
  const place = { item_id: item.id, output_index: index, content_index: item.content.length - 1 };
  if (part?.type !== (isRefusal ? 'refusal' : 'output_text')) {
    events.push(...closePart(index, item));
    part = isRefusal
      ? { type: 'refusal', refusal: '' }
      : { type: 'output_text', text: '', annotations: [], logprobs: [] };
    place.content_index = item.content.push(part) - 1;
    events.push({ type: 'response.content_part.added', ...place, part: { ...part } });
  }
  if (part.type === 'refusal') {
    part.refusal += delta;
    events.push({ type: 'response.refusal.delta', ...place, delta });
  } else {
    part.text += delta;
    events.push({ type: 'response.output_text.delta', ...place, delta, logprobs: [] });
  }
  return events;
}

/** The items as a reader of these events has them, each at its `output_index`. */
export function replayItems(events: EventBody[]): ResponseItem[] {
  const items: ResponseItem[] = [];
  for (const event of events) {
    if ('item' in event) items[event.output_index] = event.item;
    else if ('delta' in event && event.type !== 'response.function_call_arguments.delta') {
      const item = items[event.output_index] as StreamedItem;
      extendItem(event.output_index, item, event.delta, event.type === 'response.refusal.delta');
    }
  }
  return items;
}

/** The items that were still being written, with their places. */
export function halfWritten(items: ResponseItem[]): [number, StreamedItem][] {
  return items.flatMap((item, index): [number, StreamedItem][] =>
    (item.type === 'message' || item.type === 'reasoning') && item.status === 'in_progress'
      ? [[index, item]]
      : [],
  );
}
