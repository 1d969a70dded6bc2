import { once } from 'node:events';
import type { Response } from 'express';
import type { Caller } from '../../activities/accounts/caller.ts';
import { followEvents, type LoggedEvent } from '../../activities/conversations/event-log.ts';
import { eventForUser } from '../../activities/conversations/user-limits.ts';
import type { Services } from '../../activities/services.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { ResponseEvent } from '../../sdk/contracts/responses.ts';
import { abortOnClose } from '../body.ts';

/** Well within the 60 s for which nginx and common load balancers let a connection stay silent. */
export const KEEP_ALIVE_MS = 15_000;

export function eventText(caller: Caller, { type, json }: LoggedEvent): string {
  if (caller.kind !== 'user-token' || type.endsWith('.delta')) return json;
  return stringifyJson(eventForUser(parseJson<ResponseEvent>(json)));
}

/** Sends a response's events as server-sent events, from the one numbered `first`. Hanging up cancels nothing. */
export async function streamEvents(
  services: Services,
  caller: Caller,
  id: string,
  first: number,
  response: Response,
): Promise<void> {
  const signal = abortOnClose(response);
  response.writeHead(200, {
    'content-type': 'text/event-stream; charset=utf-8',
    'cache-control': 'no-store, no-transform',
    'x-accel-buffering': 'no',
  });
  // From the start, events are at hand to go out with the headers.
  if (first > 0) response.flushHeaders();
  const keepAlive = setInterval(() => response.write(': waiting\n\n'), KEEP_ALIVE_MS);
  const send = async (events: LoggedEvent[]): Promise<void> => {
    const frames = events.map(
      (event) => `event: ${event.type}\ndata: ${eventText(caller, event)}\nid: ${event.number}\n\n`,
    );
    if (!response.write(frames.join(''))) await once(response, 'drain', { signal });
  };
  await followEvents(services, id, { first, signal, send }).finally(() => clearInterval(keepAlive));
  response.end('data: [DONE]\n\n');
}
