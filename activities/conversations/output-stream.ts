import type { EventBody, ItemStatus } from '../../sdk/contracts/responses.ts';
import type { ModelEvent, OutputItem } from '../models/types.ts';
import { itemIdOf } from './ids.ts';
import { added, closeItem, extendItem, type StreamedItem } from './item-events.ts';
import { ownerOf, sealJson } from './sealing.ts';
import { appendEvents } from './turn-store.ts';
import type { Turn, TurnServices } from './types.ts';

const BATCH_MS = 50;

/**
 * Writes one step's events to the log: up to the first text at once, and then in batches. An item is closed only
 * when the next one starts or the step is committed, so that no answer looks whole before it is safe.
 */
export class OutputStream {
  /** The id of each streamed item, by its place in the model's output. */
  readonly itemIds = new Map<number, string>();
  characters = 0;
  readonly #services: TurnServices;
  readonly #turn: Turn;
  readonly #onFailure: (error: unknown) => void;
  #open: { index: number; item: StreamedItem } | undefined;
  #unwritten: EventBody[] = [];
  #writing: Promise<void> = Promise.resolve();
  #cancelWait: (() => void) | undefined;
  #isWriting = false;
  #hasWrittenText = false;

  constructor(services: TurnServices, turn: Turn, onFailure: (error: unknown) => void) {
    this.#services = services;
    this.#turn = turn;
    this.#onFailure = onFailure;
  }

  /** Tool calls are not told of here, but when the step is committed. */
  readonly receive = (event: ModelEvent): void => {
    if ('delta' in event) {
      const { index, item } = this.#open!;
      this.characters += event.delta.length;
      this.#unwritten.push(...extendItem(index, item, event.delta, event.type === 'refusal_delta'));
      this.#schedule();
    } else if (event.item.type === 'tool_call') return;
    else if (event.type === 'item_started') this.#start(event.index, event.item.type);
    else this.#complete(event.item);
  };

  /** Stops writing, and hands over what is left for the step's own write. */
  async end(status: ItemStatus = 'completed'): Promise<EventBody[]> {
    this.#close(status);
    const events = this.#unwritten.splice(0);
    this.#cancelWait?.();
    await this.#writing;
    return events;
  }

  #start(place: number, type: StreamedItem['type']): void {
    this.#close('completed');
    const { state } = this.#turn;
    const index = state.nextIndex++;
    const basics = { id: itemIdOf(type, this.#turn.id, index), status: 'in_progress' } as const;
    const item: StreamedItem =
      type === 'message'
        ? { type, ...basics, role: 'assistant', content: [] }
        : { type, ...basics, summary: [] };
    this.#open = { index, item };
    this.itemIds.set(place, item.id);
    state.output.push(item);
    this.#unwritten.push(added(index, item));
    // A message's first text is right behind it, but reasoning may stay silent for long.
    if (type === 'reasoning') this.#schedule();
  }

  #complete(whole: OutputItem): void {
    const { item } = this.#open!;
    const { request } = this.#turn;
    if (item.type === 'message' && whole.type === 'message') item.phase = whole.phase;
    if (item.type === 'reasoning' && request.showsReasoningState) {
      item.encrypted_content = sealJson(this.#services.vault, ownerOf(request.turn), 'reasoning', whole);
    }
  }

  #close(status: ItemStatus): void {
    if (this.#open) this.#unwritten.push(...closeItem(this.#open.index, this.#open.item, status));
    this.#open = undefined;
  }

  #schedule(): void {
    if (this.#cancelWait || this.#isWriting || this.#unwritten.length === 0) return;
    const flush = (): void => {
      this.#cancelWait = undefined;
      this.#writing = this.#flush();
      this.#writing.catch(this.#onFailure);
    };
    if (this.#hasWrittenText) {
      const timer = setTimeout(flush, BATCH_MS);
      this.#cancelWait = () => clearTimeout(timer);
    } else {
      const immediate = setImmediate(flush);
      this.#cancelWait = () => clearImmediate(immediate);
    }
  }

  /** After a failed write nothing more is written, so the log never has a hole. */
  async #flush(): Promise<void> {
    const events = this.#unwritten.splice(0);
    this.#isWriting = true;
    this.#hasWrittenText ||= events.some((event) => 'delta' in event);
    await appendEvents(this.#services, this.#turn, events);
    this.#isWriting = false;
    this.#schedule();
  }
}
