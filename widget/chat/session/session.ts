import { TenonError } from '../../../sdk/contracts/error.ts';
import { turnLimits } from '../../../sdk/contracts/limits.ts';
import type { InputPart } from '../../../sdk/contracts/responses.ts';
import { createHostSearchBinding } from '../../../sdk/widget/host-search.ts';
import type { Access, ChatStart } from '../../../sdk/widget/options.ts';
import { toAttachment, type Attachment } from '../attachments.ts';
import { createApi, type Api } from './api.ts';
import { noticeFor } from './failures.ts';
import { Runner, type Surroundings } from './runner.ts';
import { readSaved } from './saved.ts';
import { Store } from './store.ts';
import { isRunning, type Turn } from './turn.ts';

const PAGE_TURNS = 100;

/** One user's chat: whose it is, which conversation it shows, and what the user does in it. */
export class Session extends Store {
  readonly api: Api;
  runner: Runner;
  readonly #start: ChatStart;
  readonly #surroundings: Surroundings;
  #loaded: Promise<void>;

  constructor(start: ChatStart) {
    const { url, options, container } = start;
    const { scope, name } = start.access;
    const key = `tenon.${container ? 'inline' : 'floating'}.${options.agentId}`;
    const saved = readSaved(key);
    super(key, { ...(saved.scope === scope && saved), scope, name, turns: [], text: '', attachments: [] });
    this.#start = start;
    this.api = createApi(url, () => this.#authorize());
    const hostSearch =
      options.hostSearch && createHostSearchBinding(options.hostSearch, () => this.state.scope);
    this.#surroundings = { store: this, api: this.api, options, hostSearch };
    this.runner = new Runner(this.#surroundings);
    this.#loaded = this.#load();
  }

  get isVisible(): boolean {
    return Boolean(this.state.isOpen || this.#start.container);
  }

  /** Finds out who is signed in. If that has changed, everything of the previous user goes. */
  async identify(isForced?: boolean): Promise<Access | undefined> {
    const access = await this.#start.checkAccess(isForced);
    if (!access.allowed && access.code === 'UNAVAILABLE') return undefined;
    const current = access.allowed ? access : undefined;
    if (current?.scope !== this.state.scope) {
      this.set({ scope: current?.scope, text: '', attachments: [] });
      this.show();
    }
    if (!access.allowed) this.set({ notice: access.code === 'UNAUTHORIZED' ? 'signedOut' : 'noAccess' });
    return current;
  }

  async #authorize(): Promise<Access> {
    const expected = this.state.scope;
    const access = await this.identify();
    if (access && access.scope === expected) return access;
    throw new TenonError(
      this.state.scope ? 'UNAVAILABLE' : 'UNAUTHORIZED',
      'The user could not be confirmed.',
    );
  }

  setOpen(isOpen: boolean): void {
    this.set({ isOpen });
    if (isOpen) void this.identify();
  }

  /** Shows a past conversation, or an empty one. */
  show(conversationId?: string): void {
    this.runner.detach();
    this.runner = new Runner(this.#surroundings);
    const cleared = { request: undefined, loading: undefined, decisions: undefined, notice: undefined };
    this.set({ ...cleared, conversationId, turns: [], earlierCursor: null });
    this.#loaded = this.#load();
  }

  reset(): void {
    this.runner.stop();
    this.show();
  }

  reconnect(): void {
    if (this.state.loading === 'failed') this.#loaded = this.#load();
    this.runner.reconnect();
  }

  async #readTurns(cursor?: string): Promise<void> {
    const { runner } = this;
    const page = await this.api.call('conversations/get', {
      conversationId: this.state.conversationId!,
      limit: PAGE_TURNS,
      cursor,
    });
    if (runner.isDetached) return;
    const turns = page.turns.map((turn): Turn => ({ ...turn, key: turn.response.id }));
    this.set({ turns: [...turns, ...this.state.turns], earlierCursor: page.nextCursor, loading: undefined });
  }

  /** Reads the transcript, and carries on with whatever was under way. */
  async #load(): Promise<void> {
    const { runner } = this;
    if (this.state.conversationId) {
      this.set({ loading: 'running' });
      const error = await this.#readTurns().catch((thrown: TenonError) => thrown);
      if (runner.isDetached) return;
      if (error) return error.code === 'NOT_FOUND' ? this.show() : this.set({ loading: 'failed' });
    }
    const last = this.state.turns.at(-1)?.response;
    if (this.state.request) runner.restore(this.state.request);
    else if (last && isRunning(last)) runner.resume(last.id);
  }

  async loadEarlier(): Promise<void> {
    const { earlierCursor } = this.state;
    const { runner } = this;
    this.set({ earlierCursor: null });
    await this.#readTurns(earlierCursor!).catch(
      (error) => runner.isDetached || this.set({ earlierCursor, notice: noticeFor(error) }),
    );
  }

  async send(text: string, attachments: Attachment[] = []): Promise<void> {
    const content: InputPart[] = attachments.map(({ part }) => part);
    if (text.trim()) content.unshift({ type: 'input_text', text: text.trim() });
    if (content.length === 0) return;
    if (this.state.loading) await this.#loaded;
    const { scope, loading } = this.state;
    if (this.runner.running || loading) {
      return this.restoreDraft(text, attachments);
    }
    const isSent = await this.runner.start([{ role: 'user', content }], attachments);
    // The message belongs to whoever has just written it, even if sending it showed that the user has changed.
    if (isSent || this.state.scope === scope) return;
    if (this.state.scope) await this.send(text, attachments);
    else this.restoreDraft(text, attachments);
  }

  sendDraft(): void {
    const { text, attachments } = this.state;
    if (this.runner.running) return;
    this.set({ text: '', attachments: [] });
    void this.send(text, attachments);
  }

  async attach(files: File[]): Promise<void> {
    const { scope } = this.state;
    const results = await Promise.all(
      files.slice(0, turnLimits.images).map((file) => toAttachment(file).catch(() => undefined)),
    );
    if (scope !== this.state.scope) return;
    const wanted = this.state.attachments.length + files.length;
    const attachments = [
      ...this.state.attachments,
      ...results.filter((result) => result !== undefined),
    ].slice(0, turnLimits.images);
    this.set({ attachments, notice: attachments.length < wanted ? 'imageRefused' : undefined });
  }

  decide(approvalId: string, approve: boolean): void {
    const decisions = { ...this.state.decisions, [approvalId]: approve };
    const asked = this.state.turns
      .at(-1)!
      .response!.output.filter((item) => item.type === 'mcp_approval_request');
    if (asked.some(({ id }) => !(id in decisions))) return this.set({ decisions });
    void this.runner.start(
      asked.map(({ id }) => ({
        type: 'mcp_approval_response',
        approval_request_id: id,
        approve: decisions[id]!,
      })),
    );
  }

  async rate({ key, response, feedback: before }: Turn, feedback: 'up' | 'down' | null): Promise<void> {
    this.changeTurn(key, { feedback });
    await this.api.call('conversations/feedback', { responseId: response!.id, feedback }).catch((error) => {
      this.changeTurn(key, { feedback: before });
      this.set({ notice: noticeFor(error) });
    });
  }
}
