import { CamelCasePlugin, CompiledQuery, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import type { Logger } from 'pino';
import { sha256 } from '../ids.ts';
import { isDatabaseOutage, noteConnectionError } from './outage.ts';

/** Each subject adds its own tables to this interface, in its `tables.ts`. */
export interface Tables {}

/** The pool or a transaction. Columns are snake_case in SQL and camelCase here. */
export type Database = Kysely<Tables>;

/** Runs one fixed statement, planned once a connection, outside any transaction. For hot paths. */
export type Prepared = <Row>(text: string, values: unknown[]) => Promise<Row[]>;

/** Lets code that was written for a hot path run inside a transaction. */
export function preparedIn(transaction: Database): Prepared {
  return async <Row>(text: string, values: unknown[]) =>
    (await transaction.executeQuery<Row>(CompiledQuery.raw(text, values))).rows;
}

export interface DatabaseConnection {
  db: Database;
  prepared: Prepared;
  /** Breaks off every connection, failing what waits on it. Later statements open new ones. */
  dropConnections(): void;
  close(): Promise<void>;
}

/** Without its delay, `keepAlive` leaves the first probe to the system, which waits two hours. */
export function connectionOptions(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    connectionTimeoutMillis: 15_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

export function connectDatabase(url: string, size: number, log: Logger): DatabaseConnection {
  const types = new pg.TypeOverrides();
  // Counts and sums stay far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    ...connectionOptions(url),
    max: size,
    types,
    // Frees the locks of a process that has been cut off. As a startup parameter, PgBouncer would refuse it.
    onConnect: (client) =>
      // A lost connection fails its own query. With no listener it would also end the process.
      client.on('error', noteConnectionError).query(`set idle_in_transaction_session_timeout = '30s'`),
  });
  pool.on('error', (error) => log.warn({ error }, 'lost an idle database connection'));
  const clients = new Set<pg.PoolClient>();
  pool.on('connect', (client) => clients.add(client));
  pool.on('remove', (client) => clients.delete(client));

  const connect = (): Promise<pg.PoolClient> =>
    pool.connect().catch((error: Error) => {
      noteConnectionError(error);
      throw error;
    });
  const close = (): Promise<void> => pool.end();

  const names = new Map<string, string>();
  return {
    db: new Kysely<Tables>({
      dialect: new PostgresDialect({ pool: { connect, end: close, options: pool.options } }),
      plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
    }),
    // `pool.query` would close the connection at any error, even a repeated key, and its plans with it.
    async prepared(text, values) {
      if (!names.has(text)) names.set(text, sha256(text));
      const client = await connect();
      try {
        const { rows } = await client.query({ name: names.get(text), text, values });
        client.release();
        return rows;
      } catch (error) {
        client.release(isDatabaseOutage(error));
        throw error;
      }
    },
    dropConnections() {
      for (const client of clients) client.connection.stream.destroy();
    },
    close,
  };
}
