import type { Connection, RequestOptions } from './connection.ts';
import { requestErrorStatus, type RequestErrorCode } from './contracts/error-codes.ts';
import { TenonError } from './contracts/error.ts';
import type { GenerationProgress } from './contracts/generation.ts';
import { canonicalJson } from './contracts/json.ts';
import type { SessionState } from './contracts/operations/authoring.ts';

/** Aborting `signal` ends the wait, and the turn goes on. `cancel` stops the turn. */
export interface TurnOptions extends RequestOptions {
  /** Called as each stage of a hosted turn starts. */
  onProgress?(progress: GenerationProgress): void;
}

/** An authoring conversation. Store its `id` with the tenant, and resume it for later turns. */
export class Session {
  readonly id: string;
  /** As of the last call. */
  state: SessionState;
  readonly #connection: Connection;

  constructor(connection: Connection, state: SessionState) {
    this.id = state.id;
    this.state = state;
    this.#connection = connection;
  }

  /**
   * Adds the user's next message. A hosted session then generates a draft: check `validation.valid` in the result.
   * A provider's failure, a conflict or a cancel throws, and leaves the session and its draft as they were.
   */
  async prompt(
    message: string,
    { documentation, ...options }: TurnOptions & { documentation?: string[] } = {},
  ): Promise<SessionState> {
    this.state = await this.#connection.request(
      'authoring/prompt',
      { ...this.#turnInput(), message, documentation },
      options,
    );
    return this.wait(options);
  }

  /** Gives the redacted failures of the draft's tests, or of one resource's, to the next turn. */
  async fix({
    resource,
    message,
    ...options
  }: TurnOptions & { resource?: string; message?: string } = {}): Promise<SessionState> {
    this.state = await this.#connection.request(
      'authoring/fix',
      { ...this.#turnInput(), resource, message },
      options,
    );
    return this.wait(options);
  }

  /** Follows the latest turn to its end, as `prompt` does. For a session that was resumed while one was running. */
  async wait({ onProgress, ...options }: TurnOptions = {}): Promise<SessionState> {
    let { turn } = this.state;
    if (!turn) return this.state;
    for (let after = 0; ;) {
      for (const progress of turn.progress.slice(after)) onProgress?.(progress);
      after = turn.progress.length;
      if (turn.status !== 'running') break;
      turn = await this.#connection.request(
        'authoring/progress',
        { sessionId: this.id, turnId: turn.id, after },
        options,
      );
    }
    await this.refresh(options);
    if (!turn.error) return this.state;
    const { code, message, retryAfter } = turn.error;
    throw new TenonError(code, message, { retryAfter, status: requestErrorStatus[code as RequestErrorCode] });
  }

  /** Stops the running turn, if there is one. Whoever waits for it gets `GENERATION_CANCELLED`. */
  async cancel(options?: RequestOptions): Promise<SessionState> {
    return (this.state = await this.#connection.request('authoring/cancel', { sessionId: this.id }, options));
  }

  /**
   * Saves an artifact as the session's draft. Check `validation.valid` in the result. It is a conflict if someone
   * has changed the draft's artifact since `state` was read. Setup and publication are no such change.
   */
  async submit(artifact: unknown, options?: RequestOptions): Promise<SessionState> {
    const known = this.state.draft;
    const { draft } = await this.#connection.request('authoring/resume', { sessionId: this.id }, options);
    const isUnedited = canonicalJson(draft?.artifact) === canonicalJson(known?.artifact);
    const input = {
      sessionId: this.id,
      artifact,
      expectedRevision: (isUnedited ? draft : known)?.revision ?? 0,
    };
    return (this.state = {
      ...this.state,
      ...(await this.#connection.request('authoring/submit', input, options)),
    });
  }

  /** Reads the session again, with its draft's setup and tests. */
  async refresh(options?: RequestOptions): Promise<SessionState> {
    return (this.state = await this.#connection.request('authoring/resume', { sessionId: this.id }, options));
  }

  /** No request stays open for a whole turn, which a proxy would cut off. */
  #turnInput(): { sessionId: string; expectedRevision: number; background: true } {
    return { sessionId: this.id, expectedRevision: this.state.revision, background: true };
  }
}
