import { Connection } from '../../sdk/connection.ts';
import type { TenonError } from '../../sdk/contracts/error.ts';
import type { MountToolBuilderOptions } from '../../sdk/widget/mount-tool-builder.ts';
import type { Call } from './context.ts';

/** Calls operations with the host's token. Requests that find it expired share one renewal. */
export function callWithToken(url: string, getToken: MountToolBuilderOptions['getToken']): Call {
  let current: Promise<Connection> | undefined;

  function connect(): Promise<Connection> {
    return (current ??= Promise.resolve()
      .then(getToken)
      .then((token) => new Connection({ url, token }))
      .catch((cause: unknown) => {
        current = undefined;
        throw new Error('Your access could not be confirmed. Check that you are still signed in.', { cause });
      }));
  }

  return async (name, input, signal) => {
    const used = connect();
    try {
      return await (await used).request(name, input, { signal });
    } catch (error) {
      // A token is checked before anything is done, so even a write is safe to send again.
      if ((error as TenonError).code !== 'UNAUTHORIZED') throw error;
      if (current === used) current = undefined;
      return (await connect()).request(name, input, { signal });
    }
  };
}
