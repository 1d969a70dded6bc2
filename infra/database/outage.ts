import pg from 'pg';

/**
 * SQLSTATEs that say nothing against the statement: a lost connection, a deadlock, a lack of resources, a shutdown or
 * an operator's timeout, a standby that takes no writes, and a transaction that was left idle.
 */
const PASSING_STATE = /^(?:080|40P01|53|57|55P03|25006|25P03)/;

/** What `pg` says of each later statement on a lost connection, such as the rollback. It has no code. */
const NOT_QUERYABLE = 'Client has encountered a connection error and is not queryable';

const connectionErrors = new WeakSet<Error>();

/** A socket's error reaches the query as it is, and could then be of any other server. */
export function noteConnectionError(error: Error): void {
  connectionErrors.add(error);
}

/** Whether Postgres could not do the work just now. A write that failed this way may have been committed. */
export function isDatabaseOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (connectionErrors.has(error) || error.message === NOT_QUERYABLE) return true;
  return error instanceof pg.DatabaseError
    ? PASSING_STATE.test(error.code ?? '')
    : isDatabaseOutage(error.cause);
}
