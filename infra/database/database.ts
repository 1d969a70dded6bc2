import { CamelCasePlugin, CompiledQuery, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import type { Logger } from 'pino';
import { sha256 } from '../ids.ts';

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
  close(): Promise<void>;
}

export function connectDatabase(url: string, size: number, log: Logger): DatabaseConnection {
  const types = new pg.TypeOverrides();
  // Counts and sums stay far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({ connectionString: url, max: size, connectionTimeoutMillis: 15_000, types });
  // A lost connection fails its own query. With no listeners it would also end the process.
  pool.on('error', (error) => log.warn({ error }, 'lost an idle database connection'));
  pool.on('connect', (client) => client.on('error', () => {}));

  const names = new Map<string, string>();
  return {
    db: new Kysely<Tables>({
      dialect: new PostgresDialect({ pool }),
      plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
    }),
    async prepared(text, values) {
      if (!names.has(text)) names.set(text, sha256(text));
      return (await pool.query({ name: names.get(text), text, values })).rows;
    },
    close: () => pool.end(),
  };
}
