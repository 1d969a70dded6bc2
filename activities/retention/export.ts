import { sql } from 'kysely';
import pg from 'pg';
import type { Database } from '../../infra/database/database.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { JsonText, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { requireTenant } from '../accounts/tenants.ts';
import { userHashOf } from '../agents/identity.ts';
import type { AgentServices } from '../agents/types.ts';
import { parseSetup } from '../implementations/setup-state.ts';
import type { Subject } from './delete.ts';
import { recordTypes, type RecordType } from './record-types.ts';

/** A page ends with the record that takes it past this. */
const PAGE_CHARACTERS = 4_000_000;
const BULKY_ROWS = 10;
const DATA_EXCEPTION = '22';

type Row = Record<string, unknown> & { rowKey: string[] };

/** A type of record, then the key of the last one that was given. */
type Position = [type: string, ...key: string[]];

function badCursor(): TenonError {
  return new TenonError('INVALID_REQUEST', 'cursor: Use the "nextCursor" of the page before.');
}

async function readRows(
  db: Database,
  subject: Subject,
  type: RecordType,
  after: string[],
  limit: number,
): Promise<Row[]> {
  const { from, key = ['id'], columns, json, ofUser } = type;
  if (after.length > 0 && after.length !== key.length) throw badCursor();
  const names = [...columns.split(' '), ...(json?.split(' ') ?? []), ...(ofUser ? ['userHash'] : [])];
  const keys = key.map((name) => sql.ref(name));
  const conditions = Object.entries(subject).map(([name, value]) => sql`${sql.ref(name)} = ${value}`);
  if (after.length > 0) conditions.push(sql`(${sql.join(keys)}) > (${sql.join(after)})`);
  const query = sql<Row>`
    select ${sql.join(names.map((name) => sql.ref(name)))}, array[${sql.join(keys.map((name) => sql`${name}::text`))}] as row_key
    from ${sql.raw(from)} records where ${sql.join(conditions, sql` and `)} order by ${sql.join(keys)} limit ${limit}`;
  const { rows } = await query.execute(db).catch((error: unknown) => {
    throw error instanceof pg.DatabaseError && error.code?.startsWith(DATA_EXCEPTION) ? badCursor() : error;
  });
  return rows;
}

/** Stored JSON is joined as text, so that a large value is never parsed here. */
function toRecord({ type, json }: RecordType, { rowKey: _key, ...data }: Row): string {
  const jsonNames = json?.split(' ') ?? [];
  const fields = Object.entries(data).map(([name, value]) => {
    if (name === 'setup') return `"config":${stringifyJson(parseSetup(value as string).config)}`;
    return `"${name}":${jsonNames.includes(name) ? value : stringifyJson(value)}`;
  });
  return `{"type":"${type}","data":{${fields.join(',')}}}`;
}

async function* readRecords(
  db: Database,
  subject: Subject,
  limit: number,
  [first, ...key]: Position | [],
): AsyncGenerator<{ text: string; position: Position }> {
  const types = recordTypes.filter(({ ofUser }) => ofUser || !subject.userHash);
  const start = first === undefined ? 0 : types.findIndex(({ type }) => type === first);
  if (start < 0) throw badCursor();
  for (const type of types.slice(start)) {
    const size = type.bulky ? BULKY_ROWS : limit + 1;
    let after = type.type === first ? key : [];
    for (let isFull = true; isFull;) {
      const rows = await readRows(db, subject, type, after, size);
      for (const row of rows)
        yield { text: toRecord(type, row), position: [type.type, ...(after = row.rowKey)] };
      isFull = rows.length === size;
    }
  }
}

/** One page of a tenant's records, or with `userId` of one user's. */
export async function exportRecords(
  services: AgentServices,
  caller: Caller,
  { tenantId, userId, cursor, limit }: Input<'tenants/export'> & { userId?: string },
): Promise<JsonText<Output<'tenants/export'>>> {
  const { db } = services;
  const { accountId } = caller;
  await requireTenant(db, accountId, tenantId);
  const userHash = userId && userHashOf(services, accountId, tenantId, userId);
  const subject = { accountId, tenantId, ...(userHash && { userHash }) };
  // No key holds a control character.
  const start = cursor ? (Buffer.from(cursor, 'base64url').toString().split('\n') as Position) : ([] as []);
  const items: string[] = [];
  let characters = 0;
  let last: string[] = start;
  let nextCursor: string | null = null;
  for await (const { text, position } of readRecords(db, subject, limit, start)) {
    if (items.length === limit || characters > PAGE_CHARACTERS) {
      nextCursor = Buffer.from(last.join('\n')).toString('base64url');
      break;
    }
    items.push(text);
    characters += text.length;
    last = position;
  }
  const action = userHash ? 'user.exported' : 'tenant.exported';
  await audit(db, caller, {
    action,
    subjectId: userHash ?? tenantId,
    tenantId,
    userHash,
    details: { records: items.length },
  });
  return new JsonText(`{"items":[${items.join(',')}],"nextCursor":${stringifyJson(nextCursor)}}`);
}
