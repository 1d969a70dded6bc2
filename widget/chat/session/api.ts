import type { z } from 'zod';
import type { conversationOperations } from '../../../sdk/contracts/operations/conversations.ts';
import { toTenonError } from '../../../sdk/connection.ts';
import type { Access } from '../../../sdk/widget/options.ts';

type Operations = typeof conversationOperations;

interface Sending {
  method?: 'GET' | 'POST';
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Requests to Tenon as the user whose transcript is shown. */
export interface Api {
  /** Throws unless that user is still the one signed in. */
  authorize(): Promise<Access>;
  send(access: Access, path: string, sending?: Sending): Promise<Response>;
  call<Name extends keyof Operations>(
    name: Name,
    input: z.input<Operations[Name]['input']>,
  ): Promise<z.output<Operations[Name]['output']>>;
  cancel(responseId: string): Promise<void>;
}

export function createApi(url: string, authorize: () => Promise<Access>): Api {
  const send: Api['send'] = (access, path, { method = 'POST', body, headers, signal } = {}) =>
    fetch(url + path, {
      method,
      signal,
      headers: { ...access.headers, ...headers },
      body: JSON.stringify(body),
      credentials: 'omit',
    });

  async function post(path: string, body: object): Promise<Response> {
    const reply = await send(await authorize(), path, { body });
    if (!reply.ok) throw await toTenonError(reply);
    return reply;
  }

  return {
    authorize,
    send,
    call: async (name, input) => (await post(`/api/${name}`, input)).json(),
    cancel: async (responseId) => void (await post(`/v1/responses/${responseId}/cancel`, {})),
  };
}
