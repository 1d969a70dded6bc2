import { watch } from '../../infra/database/watch.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { EventBody } from '../../sdk/contracts/responses.ts';
import { packOutput, unpackOutput } from './sealing.ts';
import type { Turn, TurnServices } from './types.ts';

/** Only the deletion of a tenant ends a turn without a notification. */
export const RECHECK_MS = 10_000;

/** An event as it is sent: `json` has its number too. */
export interface LoggedEvent {
  type: string;
  number: number;
  json: string;
}

export function noSuchResponse(): TenonError {
  return new TenonError('NOT_FOUND', 'There is no such response.');
}

/** Events are stored without numbers, which the statement that stores them decides, and with their type first. */
export function toBatch(
  { vault }: TurnServices,
  { id, request }: Pick<Turn, 'id' | 'request'>,
  events: EventBody[],
): string {
  const lines = events.map(({ type, ...fields }) => stringifyJson({ type, ...fields }));
  return packOutput(vault, { id, stored: request.settings.store }, lines.join('\n'));
}

const READ_BATCHES = `
  select r.stored, r.completed_at is not null as ended, e.events_end as "end", e.events
  from responses r left join response_events e on e.response_id = r.id and e.events_end > $2
  where r.id = $1 and r.event_count > 0 order by e.events_end`;

interface BatchRow {
  stored: boolean;
  ended: boolean;
  end: number;
  events: string | null;
}

async function readFrom(
  services: TurnServices,
  id: string,
  first: number,
): Promise<{ events: LoggedEvent[]; ended: boolean }> {
  const rows = await services.prepared<BatchRow>(READ_BATCHES, [id, first]);
  if (!rows[0]) throw noSuchResponse();
  const events: LoggedEvent[] = [];
  for (const { stored, end, events: batch } of rows) {
    const lines =
      batch === null ? [] : (await unpackOutput(services.vault, { id, stored }, batch)).split('\n');
    for (const [offset, line] of lines.entries()) {
      const number = end - lines.length + offset;
      if (number < first) continue;
      events.push({
        type: line.split('"', 4)[3]!,
        number,
        json: `${line.slice(0, -1)},"sequence_number":${number}}`,
      });
    }
  }
  return { events, ended: rows[0].ended };
}

export async function readEvents(services: TurnServices, id: string): Promise<EventBody[]> {
  return (await readFrom(services, id, 0)).events.map(({ json }) => parseJson<EventBody>(json));
}

export interface Follower {
  /** The number of the first event wanted. */
  first: number;
  signal: AbortSignal;
  /** The log is not read again until this resolves, so a slow reader holds nothing in memory. */
  send(events: LoggedEvent[]): Promise<void>;
}

/** Sends a response's events as they are written, by whichever process, until its last. */
export async function followEvents(
  services: TurnServices,
  id: string,
  { first, signal, send }: Follower,
): Promise<void> {
  let next = first;
  const read = async (): Promise<true | undefined> => {
    const { events, ended } = await readFrom(services, id, next);
    next += events.length;
    if (events.length > 0) await send(events);
    return ended || undefined;
  };
  await watch(services.notifications, id, read, { signal, intervalMs: RECHECK_MS });
}
