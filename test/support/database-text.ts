import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';

/** The tables in which some row holds this text, in any column. */
export async function tablesHolding(db: Database, text: string) {
  const holding = [];
  for (const { name } of await db.introspection.getTables()) {
    const { rows } = await sql`select from ${sql.table(name)} r where strpos(r::text, ${text}) > 0`.execute(
      db,
    );
    if (rows.length > 0) holding.push(name);
  }
  return holding;
}
