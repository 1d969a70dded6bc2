import type { Connection, RequestOptions } from './connection.ts';
import type { SessionState } from './contracts/operations/authoring.ts';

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

  /** Adds the user's next message. */
  async prompt(
    message: string,
    { documentation, ...options }: RequestOptions & { documentation?: string[] } = {},
  ): Promise<SessionState> {
    const input = { sessionId: this.id, message, documentation, expectedRevision: this.state.revision };
    return (this.state = await this.#connection.request('authoring/prompt', input, options));
  }

  /** Saves an artifact as the session's draft. Check `validation.valid` in the result. */
  async submit(artifact: unknown, options?: RequestOptions): Promise<SessionState> {
    const input = { sessionId: this.id, artifact, expectedRevision: this.state.draft?.revision };
    return (this.state = {
      ...this.state,
      ...(await this.#connection.request('authoring/submit', input, options)),
    });
  }

  /** Reads the session again, with its draft's setup and tests. */
  async refresh(options?: RequestOptions): Promise<SessionState> {
    return (this.state = await this.#connection.request('authoring/resume', { sessionId: this.id }, options));
  }
}
