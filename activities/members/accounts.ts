import type { Selectable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Account } from '../../sdk/contracts/operations/members.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { invite } from './invitations.ts';

function toAccount({ id, name, plan, active, createdAt }: Selectable<Tables['accounts']>): Account {
  return { id, name, plan, active, createdAt: createdAt.toISOString() };
}

/** The account that the first start made. It runs the installation. */
export async function firstAccountId(db: Database): Promise<string> {
  return (await db.selectFrom('accounts').select('id').orderBy('id').limit(1).executeTakeFirstOrThrow()).id;
}

async function requireOperator(db: Database, caller: Caller): Promise<void> {
  if (caller.accountId === (await firstAccountId(db))) return;
  throw new TenonError('FORBIDDEN', "Only the installation's first account manages accounts and plans.");
}

export async function listAccounts({ db }: Platform, { accountId }: Caller): Promise<Account[]> {
  const operates = accountId === (await firstAccountId(db));
  const rows = await db
    .selectFrom('accounts')
    .selectAll()
    .$if(!operates, (query) => query.where('id', '=', accountId))
    .orderBy('id')
    .execute();
  return rows.map(toAccount);
}

export function renameAccount(
  { db }: Platform,
  caller: Caller,
  input: Input<'accounts/rename'>,
): Promise<{ ok: true }> {
  return db.transaction().execute(async (transaction) => {
    await transaction.updateTable('accounts').set(input).where('id', '=', caller.accountId).execute();
    await audit(transaction, caller, {
      action: 'account.renamed',
      subjectId: caller.accountId,
      details: input,
    });
    return { ok: true };
  });
}

export async function createAccount(
  platform: Platform,
  caller: Caller,
  { ownerEmail, ...fields }: Input<'accounts/create'>,
): Promise<Output<'accounts/create'>> {
  await requireOperator(platform.db, caller);
  const id = newId('acc');
  const row = await platform.db.transaction().execute(async (transaction) => {
    await audit(transaction, caller, { action: 'account.created', subjectId: id, details: fields });
    return transaction
      .insertInto('accounts')
      .values({ id, ...fields })
      .returningAll()
      .executeTakeFirstOrThrow();
  });
  const invitation = await invite(
    platform,
    { ...caller, accountId: id },
    { email: ownerEmail, role: 'owner' },
  );
  return { ...toAccount(row), invitation };
}

export async function setPlan(
  { db }: Platform,
  caller: Caller,
  { id, ...terms }: Input<'accounts/set-plan'>,
): Promise<{ ok: true }> {
  await requireOperator(db, caller);
  if (id === caller.accountId && !terms.active) {
    throw new TenonError(
      'CONFLICT',
      'The first account stays active, since no other could switch it on again.',
    );
  }
  return db.transaction().execute(async (transaction) => {
    const { numUpdatedRows } = await transaction
      .updateTable('accounts')
      .set(terms)
      .where('id', '=', id)
      .executeTakeFirst();
    if (numUpdatedRows === 0n) throw new TenonError('NOT_FOUND', 'There is no such account.');
    await audit(transaction, caller, { action: 'account.plan-set', subjectId: id, details: terms });
    return { ok: true };
  });
}
