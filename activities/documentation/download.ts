import { TenonError } from '../../sdk/contracts/error.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import type { EgressClient } from '../egress/egress.ts';
import { EgressError, type EgressFailure } from '../egress/error.ts';
import type { EgressResponse } from '../egress/send.ts';
import type { Download } from './types.ts';

const MAX_REDIRECTS = 5;
const REQUEST_MS = 30_000;
const ACCEPT = 'text/html, text/markdown, application/json, application/yaml, application/pdf, */*;q=0.5';

const codes = {
  denied: 'DOCUMENTATION_URL_BLOCKED',
  invalid: 'DOCUMENTATION_URL_BLOCKED',
  too_large: 'DOCUMENTATION_LIMIT',
  unreadable: 'DOCUMENTATION_FORMAT',
  network: 'DOCUMENTATION_FETCH_FAILED',
  aborted: 'DOCUMENTATION_FETCH_FAILED',
} as const satisfies Record<EgressFailure, string>;

/** GETs an address and answers with any status. Each redirect is checked like the first address. */
export async function follow(
  client: EgressClient,
  start: string,
  outer: AbortSignal,
  accept = ACCEPT,
): Promise<EgressResponse & { url: string }> {
  const signal = AbortSignal.any([outer, AbortSignal.timeout(REQUEST_MS)]);
  let url = start;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const reply = await client
      .request({ url, headers: { accept }, signal, maxBytes: limits.descriptionBytes })
      .catch((error: unknown) => {
        throw error instanceof EgressError ? new TenonError(codes[error.reason], error.message) : error;
      });
    const { location } = reply.headers;
    if (!location || reply.status < 300 || reply.status >= 400) return { ...reply, url };
    url = URL.parse(location, url)?.href ?? location;
  }
  throw new TenonError('DOCUMENTATION_FETCH_FAILED', `The link redirects more than ${MAX_REDIRECTS} times.`);
}

export async function download(
  client: EgressClient,
  start: string,
  signal: AbortSignal,
  accept?: string,
): Promise<Download & { body: Buffer }> {
  const { url, status, headers, body } = await follow(client, start, signal, accept);
  if (status < 300) return { url, headers, body };
  const why = status === 401 || status === 403 ? ', so the page is private' : '';
  throw new TenonError('DOCUMENTATION_FETCH_FAILED', `${new URL(url).host} answered ${status}${why}.`);
}
