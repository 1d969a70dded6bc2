import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { packageRoot } from '../package-root.ts';
import { StartError } from '../start-error.ts';
import type { Database } from './database.ts';

export const migrationsFolder: string = join(packageRoot, 'infra/database/migrations');

/** A migration that starts with this line cannot be run beside by older processes. */
const BREAKING = '-- breaking';

/** Applies what is missing, all or nothing. Processes that start together take turns. */
export async function migrate(db: Database): Promise<string[]> {
  const known = (await readdir(migrationsFolder)).toSorted();
  return db.transaction().execute(async (transaction) => {
    await sql`select pg_advisory_xact_lock(hashtext('tenon migrations'))`.execute(transaction);
    await sql`create table if not exists migrations (
      name text primary key, breaking boolean not null, applied_at timestamptz not null default now()
    )`.execute(transaction);
    const { rows: applied } = await sql<{ name: string; breaking: boolean }>`
      select name, breaking from migrations`.execute(transaction);

    const newer = applied.find(({ name, breaking }) => breaking && !known.includes(name));
    if (newer) {
      throw new StartError(`A newer Tenon has changed this database (${newer.name}). Upgrade this one too.`);
    }

    const missing = known.filter((name) => !applied.some((row) => row.name === name));
    for (const name of missing) {
      const statements = await readFile(join(migrationsFolder, name), 'utf8');
      await sql.raw(statements).execute(transaction);
      await sql`insert into migrations values (${name}, ${statements.startsWith(BREAKING)})`.execute(
        transaction,
      );
    }
    return missing;
  });
}
