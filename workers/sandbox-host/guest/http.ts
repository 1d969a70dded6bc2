import type { Effects, Ending, GuestRequest } from '../../../activities/sandbox/protocol.ts';
import { parseJson } from '../../../sdk/contracts/json.ts';
import { limits } from '../../../sdk/contracts/limits.ts';
import { list } from './detached.ts';

interface Http {
  /** `ctx.http`. */
  api: { request(request: unknown): Promise<unknown>; exchange(key: unknown): Promise<unknown> };
  settle(id: number, ok: boolean, json: string): void;
  isWaiting(): boolean;
  /** The request that was rejected with this very error, if any. */
  requestOf(error: unknown): number | undefined;
}

export function createHttp(
  effects: () => Effects,
  onChange: () => void,
  end: (ending: Ending) => void,
): Http {
  const { stringify } = JSON;
  const calls = list<{ outcome: PromiseWithResolvers<unknown>; error: Error; size: number }>();
  let waiting = 0;
  let waitingSize = 0;

  function post(request: GuestRequest): void {
    const { requests } = effects();
    requests[requests.length] = request;
  }

  // The gateway keeps the run's own limits. These only bound what can be on its way there.
  function send(kind: GuestRequest['kind'], text: string): Promise<unknown> {
    const outcome = Promise.withResolvers<unknown>();
    // Made now, so that its stack shows the line that made the request.
    const call = { outcome, error: new Error(), size: text.length };
    if (waiting >= 200 || waitingSize + text.length > 2 * limits.outputBytes) {
      end({ type: waiting >= 200 ? 'request-flood' : 'request-limit' });
      return outcome.promise;
    }
    post({ id: calls.length, kind, text });
    calls[calls.length] = call;
    waiting++;
    waitingSize += text.length;
    onChange();
    return outcome.promise;
  }

  return {
    api: {
      request: async (request) => await send('request', stringify(request) ?? 'null'),
      exchange: async (key) => await send('exchange', `${key}`),
    },
    settle(id, ok, json) {
      const { outcome, error, size } = calls[id]!;
      let value: unknown;
      try {
        value = parseJson(json);
      } catch (fault) {
        if (!ok) throw fault;
        return post({ id, kind: 'unreadable', text: '' });
      }
      waiting--;
      waitingSize -= size;
      if (ok) return outcome.resolve(value);
      const fields = value as { message: string };
      const stack = error.stack?.replace('Error', () => `Error: ${fields.message}`);
      outcome.reject(Object.assign(error, fields, { stack }));
    },
    isWaiting: () => waiting > 0,
    requestOf(error) {
      for (let id = 0; id < calls.length; id++) if (calls[id]!.error === error) return id;
      return undefined;
    },
  };
}
