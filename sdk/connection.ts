import { TenonError } from './contracts/error.ts';
import { parseJson, stringifyJson } from './contracts/json.ts';
import type { OperationName, Output, Request } from './contracts/operations.ts';

export interface ConnectionOptions {
  /** Where Tenon answers. By default `TENON_URL`, or else `http://127.0.0.1:4400`. */
  url?: string;
  /** An access key or a scoped token. By default `TENON_TOKEN`. Never put a key in a browser. */
  token?: string;
  fetch?: typeof fetch;
}

export interface RequestOptions {
  signal?: AbortSignal;
  /** The signed-in user's token, for an implementation with a `delegated` field. */
  delegatedToken?: string;
}

/** An operation as the SDK offers it. The input is optional when all its fields are. */
export type Method<Name extends OperationName, Given extends PropertyKey = never> = (
  ...args: Record<never, never> extends Omit<Request<Name>, Given>
    ? [input?: Omit<Request<Name>, Given>, options?: RequestOptions]
    : [input: Omit<Request<Name>, Given>, options?: RequestOptions]
) => Promise<Output<Name>>;

/** Turns a reply that is not 2xx into the error that it describes. */
export async function toTenonError(reply: Response): Promise<TenonError> {
  // A proxy in front of Tenon may answer with a page of its own.
  const body = (await reply.json().catch(() => undefined)) as { error?: Partial<TenonError> } | undefined;
  const { code = 'UNAVAILABLE', message = `Tenon answered ${reply.status}.`, ...fields } = body?.error ?? {};
  const retryAfter = Number(reply.headers.get('retry-after')) || undefined;
  const traceId = reply.headers.get('x-trace-id') ?? undefined;
  return new TenonError(code, message, { ...fields, status: reply.status, retryAfter, traceId });
}

/** Calls any operation by name. It never retries. */
export class Connection {
  readonly url: string;
  readonly #token: string;
  readonly #fetch: typeof fetch;

  constructor(options: ConnectionOptions = {}) {
    const environment = globalThis.process?.env ?? {};
    const token = options.token ?? environment.TENON_TOKEN;
    if (!token) throw new TenonError('UNAUTHORIZED', 'Pass a token to Tenon, or set TENON_TOKEN.');
    this.url = (options.url ?? (environment.TENON_URL || 'http://127.0.0.1:4400')).replace(/\/+$/, '');
    this.#token = token;
    this.#fetch = options.fetch ?? ((...args) => fetch(...args));
  }

  /** Sends an authorised request to a path on Tenon, and throws unless the reply is 2xx. */
  async send(path: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
    const headers = { ...init.headers, authorization: `Bearer ${this.#token}` };
    const reply = await this.#fetch(this.url + path, { ...init, headers }).catch((cause: unknown) => {
      if (init.signal?.aborted) throw cause;
      throw new TenonError('UNAVAILABLE', `No reply came from Tenon at ${this.url}.`, { cause });
    });
    if (!reply.ok) throw await toTenonError(reply);
    return reply;
  }

  async request<Name extends OperationName>(
    name: Name,
    input: Request<Name>,
    { signal, delegatedToken }: RequestOptions = {},
  ): Promise<Output<Name>> {
    const headers = {
      'content-type': 'application/json',
      ...(delegatedToken && { 'x-tenon-delegated-token': delegatedToken }),
    };
    const reply = await this.send(`/api/${name}`, {
      method: 'POST',
      headers,
      body: stringifyJson(input),
      signal,
    });
    try {
      return parseJson<Output<Name>>(await reply.text());
    } catch (cause) {
      if (signal?.aborted) throw cause;
      throw cause instanceof SyntaxError
        ? new TenonError(
            'INVALID_RESPONSE',
            `The reply from ${this.url} is not JSON. Is that Tenon's address?`,
          )
        : new TenonError('UNAVAILABLE', `The reply from Tenon at ${this.url} was cut off.`, { cause });
    }
  }

  /** One operation as a function, with some of its fields already given. */
  method<Name extends OperationName, Given extends Partial<Request<Name>> = Record<never, never>>(
    name: Name,
    given?: Given,
  ): Method<Name, keyof Given> {
    return (...[input, options]) => this.request(name, { ...input, ...given } as Request<Name>, options);
  }
}
