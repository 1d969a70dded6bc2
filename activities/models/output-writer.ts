import type { CallOptions, MessageItem, OutputItem, ReasoningItem, ToolCallItem } from './types.ts';

type Restore = (call: ToolCallItem) => ToolCallItem;

/** Collects a reply's items, and reports them in the order that `ModelEvent` promises whatever the protocol. */
export class OutputWriter {
  readonly items: OutputItem[] = [];
  #open: MessageItem | ReasoningItem | undefined;
  readonly #model: string;
  readonly #restore: Restore;
  readonly #emit: NonNullable<CallOptions['onEvent']>;

  constructor(model: string, restore: Restore, emit: CallOptions['onEvent'] = () => {}) {
    this.#model = model;
    this.#restore = restore;
    this.#emit = emit;
  }

  #start<Item extends OutputItem>(item: Item): Item {
    this.close();
    this.#emit({ type: 'item_started', index: this.items.length, item: structuredClone(item) });
    this.items.push(item);
    return item;
  }

  #reasoning(): ReasoningItem {
    if (this.#open?.type === 'reasoning') return this.#open;
    return (this.#open = this.#start<ReasoningItem>({ type: 'reasoning', summary: '', state: '' }));
  }

  write(type: 'text' | 'refusal', delta: string | null | undefined, phase?: MessageItem['phase']): void {
    if (!delta) return;
    if (this.#open?.type !== 'message') {
      const message: MessageItem = { type: 'message', role: 'assistant', content: [] };
      this.#open = this.#start(phase ? { ...message, phase } : message);
    }
    const last = this.#open.content.at(-1);
    if (last?.type === type) last.text += delta;
    else this.#open.content.push({ type, text: delta });
    this.#emit({ type: `${type}_delta`, index: this.items.length - 1, delta });
  }

  think(delta: string | null | undefined): void {
    if (!delta) return;
    this.#reasoning().summary += delta;
    this.#emit({ type: 'reasoning_delta', index: this.items.length - 1, delta });
  }

  /** Gives the open reasoning item what the model wants back, marked as that model's own. */
  keepReasoning(state: unknown): void {
    this.#reasoning().state = `${this.#model}\n${JSON.stringify(state)}`;
  }

  callTool(callId: string, name: string, text: string): void {
    const call = { type: 'tool_call', callId, name, arguments: text.trim() ? text : '{}' } as const;
    const item = this.#start(this.#restore(call));
    this.#emit({ type: 'item_done', index: this.items.length - 1, item });
  }

  close(): void {
    if (this.#open) this.#emit({ type: 'item_done', index: this.items.length - 1, item: this.#open });
    this.#open = undefined;
  }
}
