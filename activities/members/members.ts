import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Membership } from '../../sdk/contracts/operations/members.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { requireActive } from '../accounts/tokens.ts';

export async function membershipsOf(db: Database, personId: string): Promise<Membership[]> {
  const rows = await db
    .selectFrom('members')
    .innerJoin('accounts', 'accounts.id', 'members.accountId')
    .select(['id', 'name', 'plan', 'active', 'accounts.createdAt', 'role'])
    .select(sql<boolean>`id = (select min(id) from accounts)`.as('operates'))
    .where('personId', '=', personId)
    .orderBy('id')
    .execute();
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
}

/** Asks the database every time, so that a removal or a changed role holds at once. */
export async function memberCaller(db: Database, personId: string, accountId: string): Promise<Caller> {
  const membership = (await membershipsOf(db, personId)).find(({ id }) => id === accountId);
  if (!membership) throw new TenonError('FORBIDDEN', 'You are not a member of this account.');
  requireActive(membership);
  return { kind: membership.role, id: personId, accountId, tenantId: null, scope: {} };
}

export async function hasOwner(db: Database, accountId: string): Promise<boolean> {
  const owners = db
    .selectFrom('members')
    .select('personId')
    .where('accountId', '=', accountId)
    .where('role', '=', 'owner');
  return (await owners.limit(1).executeTakeFirst()) !== undefined;
}

export async function listMembers({ db }: Platform, { accountId }: Caller): Promise<Output<'members/list'>> {
  const members = await db
    .selectFrom('members')
    .innerJoin('people', 'people.id', 'members.personId')
    .select(['id', 'name', 'email', 'role', 'members.createdAt'])
    .where('accountId', '=', accountId)
    .orderBy('members.createdAt')
    .execute();
  const invitations = await db
    .selectFrom('invitations')
    .select(['id', 'email', 'role', 'expiresAt'])
    .where('accountId', '=', accountId)
    .where('expiresAt', '>', sql<Date>`now()`)
    .orderBy('id')
    .execute();
  return {
    members: members.map((member) => ({ ...member, createdAt: member.createdAt.toISOString() })),
    invitations: invitations.map((open) => ({ ...open, expiresAt: open.expiresAt.toISOString() })),
  };
}

/** Changes to one account's team take turns, so that two owners cannot each remove the other. */
export async function lockTeam(transaction: Database, accountId: string): Promise<void> {
  await transaction
    .selectFrom('accounts')
    .select('id')
    .where('id', '=', accountId)
    .forNoKeyUpdate()
    .execute();
}

function changeTeam(
  db: Database,
  { accountId }: Caller,
  change: (transaction: Database) => Promise<void>,
): Promise<{ ok: true }> {
  return db.transaction().execute(async (transaction) => {
    await lockTeam(transaction, accountId);
    const hadOwner = await hasOwner(transaction, accountId);
    await change(transaction);
    if (hadOwner && !(await hasOwner(transaction, accountId))) {
      throw new TenonError('CONFLICT', 'An account needs an owner. Make someone else an owner first.');
    }
    return { ok: true };
  });
}

export function setMemberRole(
  { db }: Platform,
  caller: Caller,
  { id, role }: Input<'members/set-role'>,
): Promise<{ ok: true }> {
  return changeTeam(db, caller, async (transaction) => {
    const { numUpdatedRows } = await transaction
      .updateTable('members')
      .set({ role })
      .where('accountId', '=', caller.accountId)
      .where('personId', '=', id)
      .executeTakeFirst();
    if (numUpdatedRows === 0n) throw new TenonError('NOT_FOUND', 'There is no such member.');
    await audit(transaction, caller, { action: 'member.role-set', subjectId: id, details: { role } });
  });
}

export function removeMember(
  { db }: Platform,
  caller: Caller,
  { id }: Input<'members/remove'>,
): Promise<{ ok: true }> {
  const { accountId } = caller;
  return changeTeam(db, caller, async (transaction) => {
    const member = await transaction
      .deleteFrom('members')
      .where('accountId', '=', accountId)
      .where('personId', '=', id)
      .returning('role')
      .executeTakeFirst();
    const invitation = await transaction
      .deleteFrom('invitations')
      .where('accountId', '=', accountId)
      .where('id', '=', id)
      .returning('email')
      .executeTakeFirst();
    if (!member && !invitation) throw new TenonError('NOT_FOUND', 'There is no such member or invitation.');
    await audit(transaction, caller, {
      action: member ? 'member.removed' : 'invitation.withdrawn',
      subjectId: id,
      details: member ?? invitation,
    });
  });
}

/** A password opens each of the person's accounts, so each one's log gets a record. */
export async function auditPassword(db: Database, id: string, verb: 'reset' | 'changed'): Promise<void> {
  const memberships = db.selectFrom('members').select(['accountId', 'role']).where('personId', '=', id);
  for (const { accountId, role } of await memberships.execute()) {
    await audit(db, { accountId, kind: role, id }, { action: `password.${verb}`, subjectId: id });
  }
}
