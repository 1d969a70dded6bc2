import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { sql, type Generated } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import { StartError } from '../../infra/start-error.ts';

declare module '../../infra/database/database.ts' {
  interface Tables {
    dataKeys: { id: Generated<number>; wrapped: string };
  }
}

/** Whose value this is and what it is for. A sealed value opens only under the same pair. */
export interface Binding {
  owner: string;
  field: string;
}

export interface Vault {
  /** Encrypts a value into text for any `text` column. */
  seal(value: string, binding: Binding): string;
  open(sealed: string, binding: Binding): Promise<string>;
  /** A keyed one-way hash that stays the same across processes and key rotations. */
  digest(purpose: string, value: string): string;
}

export interface MasterKeys {
  current: string;
  previous?: string;
}

const SALT_BYTES = 24;
const TAG_BYTES = 16;
const WRAPPING = 'data key';

/** Each value gets a key and nonce of its own, so that no key nears GCM's limit on uses. */
function derive(key: Buffer | string, salt: Buffer): [Buffer, Buffer] {
  const material = Buffer.from(hkdfSync('sha256', key, salt, 'tenon vault', 44));
  return [material.subarray(0, 32), material.subarray(32)];
}

function encrypt(key: Buffer | string, plain: Buffer, context: string): string {
  const salt = randomBytes(SALT_BYTES);
  const cipher = createCipheriv('aes-256-gcm', ...derive(key, salt)).setAAD(Buffer.from(context));
  return Buffer.concat([salt, cipher.update(plain), cipher.final(), cipher.getAuthTag()]).toString(
    'base64url',
  );
}

function decrypt(key: Buffer | string, text: string, context: string): Buffer {
  const bytes = Buffer.from(text, 'base64url');
  const decipher = createDecipheriv('aes-256-gcm', ...derive(key, bytes.subarray(0, SALT_BYTES)), {
    authTagLength: TAG_BYTES,
  });
  decipher.setAAD(Buffer.from(context)).setAuthTag(bytes.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(bytes.subarray(SALT_BYTES, -TAG_BYTES)), decipher.final()]);
}

function unwrap(wrapped: string, { current, previous }: MasterKeys): Buffer {
  for (const masterKey of previous ? [current, previous] : [current]) {
    try {
      return decrypt(masterKey, wrapped, WRAPPING);
    } catch {
      continue;
    }
  }
  throw new StartError(
    'The master key does not open this database. Set TENON_MASTER_KEY to the key that it was created with ' +
      '(master.key in the data folder, if Tenon made one).',
  );
}

async function readDataKeys(db: Database, masterKeys: MasterKeys): Promise<Map<number, Buffer>> {
  const rows = await db.selectFrom('dataKeys').selectAll().orderBy('id').execute();
  return new Map(rows.map(({ id, wrapped }) => [id, unwrap(wrapped, masterKeys)]));
}

function withDataKeys<Result>(
  db: Database,
  work: (transaction: Database) => Promise<Result>,
): Promise<Result> {
  async function locked(transaction: Database): Promise<Result> {
    await sql`lock table data_keys in exclusive mode`.execute(transaction);
    return work(transaction);
  }
  return db.isTransaction ? locked(db) : db.transaction().execute(locked);
}

async function addDataKey(db: Database, masterKey: string): Promise<void> {
  await db
    .insertInto('dataKeys')
    .values({ wrapped: encrypt(masterKey, randomBytes(32), WRAPPING) })
    .execute();
}

/** Values are sealed under data keys, which the database holds wrapped by the master key. */
export async function openVault(db: Database, masterKeys: MasterKeys): Promise<Vault> {
  let keys = await withDataKeys(db, async (transaction) => {
    const existing = await transaction.selectFrom('dataKeys').select('id').executeTakeFirst();
    if (!existing) await addDataKey(transaction, masterKeys.current);
    return readDataKeys(transaction, masterKeys);
  });
  const digestKey = createHmac('sha256', [...keys.values()][0]!)
    .update('digest')
    .digest();
  const contextOf = ({ owner, field }: Binding): string => JSON.stringify([owner, field]);

  return {
    seal(value, binding) {
      const newest = Math.max(...keys.keys());
      return `${newest}.${encrypt(keys.get(newest)!, Buffer.from(value), contextOf(binding))}`;
    },
    async open(sealed, binding) {
      const [id, text] = sealed.split('.');
      if (!keys.has(Number(id))) keys = await readDataKeys(db, masterKeys);
      return decrypt(keys.get(Number(id))!, text!, contextOf(binding)).toString();
    },
    digest: (purpose, value) =>
      createHmac('sha256', digestKey)
        .update(JSON.stringify([purpose, value]))
        .digest('base64url'),
  };
}

/** Wraps every data key under the current master key, and adds a new one for values sealed from now on. */
export function rotateMasterKey(db: Database, masterKeys: MasterKeys): Promise<void> {
  return withDataKeys(db, async (transaction) => {
    for (const [id, key] of await readDataKeys(transaction, masterKeys)) {
      const wrapped = encrypt(masterKeys.current, key, WRAPPING);
      await transaction.updateTable('dataKeys').set({ wrapped }).where('id', '=', id).execute();
    }
    await addDataKey(transaction, masterKeys.current);
  });
}
