import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { sql } from 'kysely';
import pg from 'pg';
import type { Logger } from 'pino';
import { connectionOptions, type Database } from './database.ts';

export interface Notifications {
  /**
   * Calls `wake` when any process notifies the topic, and after a lost connection is back.
   * A wake is a hint to read the database again. Returns the function that unsubscribes.
   */
  subscribe(topic: string, wake: () => void): () => void;
  close(): Promise<void>;
}

/** Wakes the topic's subscribers in every process, at commit. In SQL: `pg_notify('tenon', topic)`. */
export async function notify(db: Database, topic: string): Promise<void> {
  await sql`select pg_notify('tenon', ${topic})`.execute(db);
}

/** Counted in beats of our own timer, so that a stall of this process is not blamed on Postgres. */
const BEATS_UNTIL_SILENT = 5;
const BEAT_MS = 2000;

/** A failover or a proxy can leave a connection open with nobody at its other end, and `pg` would wait for ever. */
function watchForSilence(client: pg.Client, onSilence: () => void): void {
  let unanswered = 0;
  const timer = setInterval(() => {
    if (unanswered++ === 0)
      client.query('select').then(
        () => (unanswered = 0),
        () => {},
      );
    else if (unanswered > BEATS_UNTIL_SILENT) {
      client.connection.stream.destroy(new Error('Postgres has stopped answering.'));
      onSilence();
    }
  }, BEAT_MS);
  client.once('end', () => clearInterval(timer));
}

/** This connection is never busy, so when it gets no answer the process's others are lost too: `onSilence` says so. */
export async function listenForNotifications(
  url: string,
  log: Logger,
  onSilence: () => void,
): Promise<Notifications> {
  const topics = new EventEmitter().setMaxListeners(0);
  let closed = false;

  async function connect(): Promise<pg.Client> {
    const next = new pg.Client(connectionOptions(url));
    next.on('error', (error) => log.warn({ error }, 'lost the notification connection'));
    next.on('notification', ({ payload }) => topics.emit(`topic ${payload}`));
    await next.connect();
    watchForSilence(next, onSilence);
    // A standby takes the connection and refuses this.
    await next.query('listen tenon').catch(async (error: unknown) => {
      await next.end();
      throw error;
    });
    next.once('end', reconnect);
    return next;
  }

  async function reconnect(): Promise<void> {
    while (!closed) {
      try {
        client = await connect();
        if (closed) await client.end();
        else for (const topic of topics.eventNames()) topics.emit(topic);
        return;
      } catch {
        await setTimeout(250);
      }
    }
  }

  let client = await connect();
  return {
    subscribe(topic, wake) {
      topics.on(`topic ${topic}`, wake);
      return () => void topics.off(`topic ${topic}`, wake);
    },
    async close() {
      closed = true;
      await client.end();
    },
  };
}
