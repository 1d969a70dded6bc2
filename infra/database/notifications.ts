import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { sql } from 'kysely';
import pg from 'pg';
import type { Logger } from 'pino';
import type { Database } from './database.ts';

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

export async function listenForNotifications(url: string, log: Logger): Promise<Notifications> {
  const topics = new EventEmitter().setMaxListeners(0);
  let closed = false;

  async function connect(): Promise<pg.Client> {
    const next = new pg.Client({ connectionString: url, keepAlive: true, connectionTimeoutMillis: 15_000 });
    next.on('error', (error) => log.warn({ error }, 'lost the notification connection'));
    next.on('notification', ({ payload }) => topics.emit(`topic ${payload}`));
    await next.connect();
    await next.query('listen tenon');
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
