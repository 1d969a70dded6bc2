import type { Attachment } from '../attachments.ts';
import type { Notice } from './failures.ts';
import { writeSaved, type Saved } from './saved.ts';
import type { Turn } from './turn.ts';

export interface State extends Saved {
  /** The agent's name. */
  name: string;
  turns: Turn[];
  earlierCursor?: string | null;
  loading?: 'running' | 'failed';
  /** Answers to some of the last turn's approvals. They are sent together, once all are given. */
  decisions?: Record<string, boolean>;
  /** The turn that ran in this page, which a screen reader is told about. */
  watchedKey?: string;
  notice?: Notice;
  /** The draft. */
  text: string;
  attachments: Attachment[];
}

/** What the chat shows, of which a few fields outlive a reload. */
export class Store {
  state: State;
  onChange?: (state: State) => void;
  readonly #key: string;
  #frame = 0;

  constructor(key: string, state: State) {
    this.#key = key;
    this.state = state;
    this.#save();
  }

  set(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    if ('conversationId' in changes || 'request' in changes || 'isOpen' in changes) this.#save();
    this.onChange?.(this.state);
  }

  /** Shown at the next frame, however many changes a stream makes before it. */
  changeTurn(key: string, changes: Partial<Turn>): void {
    const turns = this.state.turns.map((turn) => (turn.key === key ? { ...turn, ...changes } : turn));
    this.state = { ...this.state, turns };
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.onChange?.(this.state));
  }

  /** Puts a message that was not sent back, before whatever has been typed since. */
  restoreDraft(unsent: string, images: Attachment[] = []): void {
    const { text, attachments } = this.state;
    this.set({
      text: [unsent, text].filter(Boolean).join('\n'),
      attachments: [...images, ...attachments],
    });
  }

  #save(): void {
    const { scope, isOpen, conversationId, request } = this.state;
    writeSaved(this.#key, { scope, isOpen, conversationId, request });
  }
}
