import { fetch as undiciFetch, type Dispatcher } from 'undici';
import { limits } from '../../sdk/contracts/limits.ts';
import { tooLarge } from './body.ts';
import { EgressError, toEgressError } from './error.ts';
import { observeUpstream } from './observe.ts';
import { checkUrl, type RouteList } from './routes.ts';

function bounded(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(maxBytes);
      controller.enqueue(chunk);
    },
  });
}

/** Node's own `fetch` bundles another undici, whose classes and dispatchers do not mix with the installed one's. */
export function createFetch(dispatcher: Dispatcher, routes: RouteList): typeof fetch {
  return async (input, init) => {
    const url = checkUrl(routes, input instanceof Request ? input.url : input);
    const request = new Request(input, { ...init, signal: null });
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    if (request.headers.has('host'))
      throw new EgressError('denied', 'A request may not set the Host header.');
    const response = await observeUpstream(url, request.method, async () =>
      undiciFetch(url, {
        method: request.method,
        headers: [...request.headers],
        body: request.body && (await request.arrayBuffer()),
        redirect: 'manual',
        signal,
        dispatcher,
      }).catch((error: Error) => {
        signal?.throwIfAborted();
        const failure = toEgressError(error.cause, url);
        failure.sent = failure.reason === 'network';
        throw failure;
      }),
    );
    const body = (response.body as ReadableStream<Uint8Array> | null)?.pipeThrough(
      bounded(limits.descriptionBytes),
    );
    const { status, statusText } = response;
    return new Response(body, { status, statusText, headers: [...response.headers] });
  };
}
