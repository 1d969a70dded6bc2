import type { Dispatcher } from 'undici';
import { limits } from '../../sdk/contracts/limits.ts';
import { decompress, tooLarge } from './body.ts';
import { EgressError, toEgressError } from './error.ts';

export interface EgressRequest {
  url: string | URL;
  method?: string;
  headers?: Record<string, string>;
  body?: string | Buffer;
  /** The only deadline: pass one. */
  signal: AbortSignal;
  /** Of the reply's body, before and after decompression. 8 MiB if omitted. */
  maxBytes?: number;
  /** Called just before the first byte leaves. */
  onSend?(): void;
}

export interface EgressResponse {
  status: number;
  statusText: string;
  /** Names are in lower case, and repeated headers are joined by commas. */
  headers: Record<string, string>;
  body: Buffer;
}

function withDefaults(headers: Record<string, string> = {}): Record<string, string> {
  const all: Record<string, string> = { 'user-agent': 'Tenon', 'accept-encoding': 'gzip, br' };
  for (const [name, value] of Object.entries(headers)) all[name.toLowerCase()] = value;
  // It would choose another site at the same address, and another name for the certificate check.
  if ('host' in all) throw new EgressError('denied', 'A request may not set the Host header.');
  return all;
}

function joinHeaders(headers: Record<string, string | string[] | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]),
  );
}

/** Sends once, follows no redirect, and reads the whole reply. Rejects only with an `EgressError`. */
export function send(dispatcher: Dispatcher, url: URL, request: EgressRequest): Promise<EgressResponse> {
  const { method = 'GET', body, signal, maxBytes = limits.responseBytes } = request;
  return new Promise((resolve, reject) => {
    const headers = withDefaults(request.headers);
    const chunks: Buffer[] = [];
    let size = 0;
    let head: Omit<EgressResponse, 'body'> | undefined;
    let started: Dispatcher.DispatchController | undefined;
    let failure: EgressError | undefined;

    function fail(cause: unknown): void {
      if (failure) return;
      signal.removeEventListener('abort', abort);
      failure = toEgressError(cause, url);
      failure.sent = started !== undefined;
      failure.response = head && { status: head.status, statusText: head.statusText };
      reject(failure);
      started?.abort(failure);
    }
    function abort(): void {
      fail(
        new EgressError('aborted', `The request to ${url.host} was stopped before its reply was complete.`),
      );
    }
    if (signal.aborted) return abort();
    signal.addEventListener('abort', abort);

    dispatcher.dispatch(
      {
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers,
        body,
        headersTimeout: 0,
        bodyTimeout: 0,
      },
      {
        onRequestStart(controller) {
          // The caller gave up while the connection was being made, and was told that nothing left.
          if (failure) return controller.abort(failure);
          started = controller;
          request.onSend?.();
        },
        onResponseStart(_controller, status, received, statusText = '') {
          if (status >= 200) head = { status, statusText, headers: joinHeaders(received) };
        },
        onResponseData(_controller, chunk) {
          size += chunk.length;
          if (size > maxBytes) fail(tooLarge(maxBytes));
          else chunks.push(chunk);
        },
        onResponseEnd() {
          signal.removeEventListener('abort', abort);
          const bytes = chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks, size);
          const encoding = head!.headers['content-encoding'];
          if (!encoding || size === 0) return resolve({ ...head!, body: bytes });
          decompress(bytes, encoding, maxBytes).then((plain) => resolve({ ...head!, body: plain }), fail);
        },
        onResponseError: (_controller, error) => fail(error),
      },
    );
  });
}
