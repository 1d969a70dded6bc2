import { audit, operator } from '../../activities/accounts/audit.ts';
import { rotateMasterKey } from '../../activities/vault/vault.ts';
import { readSettings, type Settings } from '../config.ts';
import { connectDatabase, type Database } from '../database/database.ts';
import { migrate } from '../database/migrate.ts';
import { createLog } from '../log.ts';
import { StartError, unreachable } from '../start-error.ts';

async function withDatabase(work: (db: Database, settings: Settings) => Promise<void>): Promise<void> {
  const settings = readSettings(process.env);
  if (!settings.DATABASE_URL) throw new StartError('Set DATABASE_URL.');
  const { db, prepared, close } = connectDatabase(settings.DATABASE_URL, 2, createLog(settings));
  await prepared('select 1', []).catch(unreachable('DATABASE_URL'));
  await work(db, settings).finally(close);
}

export function migrateDatabase(): Promise<void> {
  return withDatabase(async (db) => {
    const applied = await migrate(db);
    console.log(applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
  });
}

export function rotateKey(): Promise<void> {
  return withDatabase(async (db, { TENON_MASTER_KEY: current, TENON_PREVIOUS_MASTER_KEY: previous }) => {
    if (!current || !previous) {
      throw new StartError(
        'Set TENON_MASTER_KEY to the new key, and TENON_PREVIOUS_MASTER_KEY to the old one.',
      );
    }
    await db.transaction().execute(async (transaction) => {
      await rotateMasterKey(transaction, { current, previous });
      for (const { id } of await transaction.selectFrom('accounts').select('id').execute()) {
        await audit(transaction, operator(id, 'rotate-master-key'), {
          action: 'master-key.rotated',
          subjectId: id,
        });
      }
    });
    console.log('The database now opens with TENON_MASTER_KEY alone. Remove TENON_PREVIOUS_MASTER_KEY.');
  });
}
