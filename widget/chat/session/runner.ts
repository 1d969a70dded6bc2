import type { FrozenTurn } from '../../../sdk/agent-client.ts';
import { TenonError } from '../../../sdk/contracts/error.ts';
import type { AgentResponse } from '../../../sdk/contracts/responses.ts';
import { randomKey } from '../../../sdk/random-key.ts';
import type { HostSearchBinding } from '../../../sdk/widget/host-search.ts';
import type { Access, MountAgentOptions } from '../../../sdk/widget/options.ts';
import { readHost } from '../../../sdk/widget/read-host.ts';
import type { Attachment } from '../attachments.ts';
import type { Api } from './api.ts';
import { logFailure, noticeFor, type Notice } from './failures.ts';
import { followTurn, type OpenTurn } from './follow-turn.ts';
import type { Store } from './store.ts';
import { questionOf, toTurnInput, type Input } from './turn.ts';

interface Running extends OpenTurn {
  key: string;
  isStopping?: boolean;
  isOffline?: boolean;
}

export interface Surroundings {
  store: Store;
  api: Api;
  options: MountAgentOptions;
  hostSearch?: HostSearchBinding;
}

/** Runs the turns of the conversation on show, one at a time, until it is detached. */
export class Runner {
  running?: Running;
  readonly #around: Surroundings;
  readonly #attached = new AbortController();

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
  }

  get isDetached(): boolean {
    return this.#attached.signal.aborted;
  }

  /** Stops listening. A running turn goes on at the server. */
  detach(): void {
    this.#attached.abort();
  }

  /** Shows the input at once, freezes it with the page's state, and sends it. Resolves with whether it went out. */
  async start(input: Input, attachments?: Attachment[]): Promise<boolean> {
    const { store, api, options, hostSearch } = this.#around;
    const turn = this.#add({ key: randomKey() }, input, attachments);
    // Without a network the turn is still frozen, and goes out when it returns.
    const access = await api.authorize().catch(() => undefined);
    const [pageContext, hostSearchContext] = await Promise.all([
      readHost(async () => JSON.parse(JSON.stringify(await options.getPageContext?.()))),
      hostSearch?.capture().catch(logFailure),
    ]);
    if (this.isDetached) return false;
    if (hostSearchContext === null || turn.isStopping || !store.state.scope) {
      this.#withdraw(turn, hostSearchContext === null ? 'refreshPage' : store.state.notice);
      return false;
    }
    const { conversationId } = store.state;
    const request = {
      agentId: options.agentId,
      input,
      idempotencyKey: turn.key,
      conversationId,
      hostSearchContext,
    };
    turn.request = { ...request, pageContext: pageContext ?? undefined };
    store.set({ request: turn.request });
    void this.#follow(turn, access);
    return true;
  }

  /** Sends a turn that was frozen before a reload. */
  restore(request: FrozenTurn): void {
    void this.#follow(this.#add({ key: request.idempotencyKey, request }, request.input as Input));
  }

  /** Joins a turn of the transcript that is still running. */
  resume(responseId: string): void {
    this.running = { key: responseId, responseId };
    void this.#follow(this.running);
  }

  reconnect(): void {
    if (this.running?.isOffline) void this.#follow(this.running);
  }

  /** Cancels at the server, as soon as the turn has an id. One that cannot be sent returns to the draft. */
  stop(): void {
    const turn = this.running;
    if (!turn) return;
    if (turn.isOffline && !turn.responseId) return this.#withdraw(turn);
    turn.isStopping = true;
    if (turn.responseId) this.#cancel(turn);
    this.reconnect();
  }

  #cancel(turn: Running): void {
    turn.isStopping = false;
    this.#around.api.cancel(turn.responseId!).catch(() => (turn.isStopping = true));
  }

  #add(turn: Running, input: Input, attachments?: Attachment[]): Running {
    const { store } = this.#around;
    const shown = { key: turn.key, input: toTurnInput(input), attachments, connection: 'live' as const };
    this.running = turn;
    store.set({ turns: [...store.state.turns, shown], decisions: undefined, notice: undefined });
    return turn;
  }

  async #follow(turn: Running, access?: Access): Promise<void> {
    const { store, api } = this.#around;
    turn.isOffline = false;
    store.set({ watchedKey: turn.key });
    store.changeTurn(turn.key, { connection: 'live' });
    try {
      const response = await followTurn(turn, {
        api,
        access,
        signal: this.#attached.signal,
        onProgress: (current) => this.#progress(turn, current),
        onInterrupted: () => store.changeTurn(turn.key, { connection: 'reconnecting' }),
      });
      if (response) return await this.#finish(turn, response);
    } catch (error) {
      if (this.isDetached) return;
      logFailure(error);
      const isGone = error instanceof TenonError && error.code === 'NOT_FOUND';
      if (isGone) store.set({ conversationId: undefined });
      if (isGone || !turn.responseId) return this.#withdraw(turn, noticeFor(error));
    }
    if (turn.isStopping && !turn.responseId) return this.#withdraw(turn, 'offline');
    turn.isOffline = true;
    store.changeTurn(turn.key, { connection: 'offline' });
  }

  #progress(turn: Running, response: AgentResponse): void {
    const { store } = this.#around;
    if (turn.request) {
      turn.request = undefined;
      // A restored turn may have reached Tenon before the reload, and so be in the transcript already.
      const turns = store.state.turns.filter((other) => other.response?.id !== response.id);
      store.set({ turns, conversationId: response.conversation_id, request: undefined });
    }
    store.changeTurn(turn.key, { response, connection: 'live' });
    if (turn.isStopping) this.#cancel(turn);
  }

  async #finish({ key }: Running, response: AgentResponse): Promise<void> {
    const { store, api, options, hostSearch } = this.#around;
    this.running = undefined;
    store.changeTurn(key, { connection: undefined });
    const { id, conversation_id: conversationId, status, host_search: command } = response;
    // The host's errors are its own, and not the turn's.
    queueMicrotask(() => options.onTurnEnd?.({ responseId: id, conversationId, status }));
    if (!command) return;
    const isApplied = await api.authorize().then(
      () => !this.isDetached && hostSearch?.apply(command),
      () => false,
    );
    store.changeTurn(key, { filters: isApplied ? 'filtersApplied' : 'filtersNotApplied' });
  }

  /** Takes back a turn that never began, and returns its message to the draft. */
  #withdraw({ key }: Running, notice?: Notice): void {
    const { store } = this.#around;
    const { turns } = store.state;
    this.running = undefined;
    store.set({ turns: turns.filter((turn) => turn.key !== key), request: undefined, notice });
    const withdrawn = turns.find((turn) => turn.key === key)!;
    store.restoreDraft(questionOf(withdrawn), withdrawn.attachments);
  }
}
