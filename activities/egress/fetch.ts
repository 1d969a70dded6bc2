import { fetch as undiciFetch, type Dispatcher } from 'undici';
import { limits } from '../../sdk/contracts/limits.ts';
import { tooLarge } from './body.ts';
import { EgressError, invalidReply, toEgressError } from './error.ts';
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
    const sent = request.body && (await request.blob());
    if (sent) request.headers.set('content-length', String(sent.size));
    const response = await observeUpstream(url, request.method, () =>
      undiciFetch(url, {
        method: request.method,
        headers: [...request.headers],
        // After a 421, `fetch` sends any body again but a stream.
        body: sent?.stream(),
        duplex: 'half',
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
    if (response.status > 599) {
      await response.body?.cancel();
      throw Object.assign(invalidReply(url), { sent: true });
    }
    const body = (response.body as ReadableStream<Uint8Array> | null)?.pipeThrough(
      bounded(limits.descriptionBytes),
    );
    // The status text stays behind, since `Response` refuses one that is not Latin-1.
    return new Response(body, { status: response.status, headers: [...response.headers] });
  };
}
