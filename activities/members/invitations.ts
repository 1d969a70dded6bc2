import { sql, type Selectable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import { newId, newToken, sha256 } from '../../infra/ids.ts';
import { sendMail } from '../../infra/mail.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import type { SentInvitation } from '../../sdk/contracts/operations/members.ts';
import { audit, type Actor } from '../accounts/audit.ts';
import { hasOwner, lockTeam } from './members.ts';

export type Invitation = Selectable<Tables['invitations']> & { accountName: string };
type Terms = Pick<Invitation, 'accountId' | 'email' | 'role' | 'provesEmail'>;

async function saveInvitation(
  { db, settings }: Platform,
  terms: Terms,
): Promise<SentInvitation & { url: string }> {
  const token = newToken('invitation');
  const row = {
    ...terms,
    id: newId('inv'),
    hash: sha256(token),
    expiresAt: sql<Date>`now() + interval '7 days'`,
  };
  const { expiresAt, ...saved } = await db
    .insertInto('invitations')
    .values(row)
    .onConflict((conflict) => conflict.columns(['accountId', 'email']).doUpdateSet(row))
    .returning(['id', 'email', 'role', 'expiresAt'])
    .executeTakeFirstOrThrow();
  return { ...saved, expiresAt: expiresAt.toISOString(), url: `${settings.TENON_PUBLIC_URL}/join#${token}` };
}

/** The link that makes an account's first owner, for as long as it has none. Using one link ends them all. */
export async function ownerLink(platform: Platform, accountId: string): Promise<string | undefined> {
  if (await hasOwner(platform.db, accountId)) return undefined;
  return (await saveInvitation(platform, { accountId, email: null, role: 'owner', provesEmail: true })).url;
}

/** With a mail server the link goes only to its address, which it then proves. Without one, the inviter passes it on. */
export async function invite(
  platform: Platform,
  actor: Actor,
  { email, role }: Input<'members/invite'>,
): Promise<SentInvitation> {
  const { db, settings, log } = platform;
  const { accountId } = actor;
  const member = await db
    .selectFrom('members')
    .innerJoin('people', 'people.id', 'members.personId')
    .select('id')
    .where('accountId', '=', accountId)
    .where('email', '=', email)
    .executeTakeFirst();
  if (member) throw new TenonError('CONFLICT', `${email} is already a member.`);

  const save = (provesEmail: boolean): ReturnType<typeof saveInvitation> =>
    db.transaction().execute(async (transaction) => {
      const saved = await saveInvitation(
        { ...platform, db: transaction },
        { accountId, email, role, provesEmail },
      );
      await audit(transaction, actor, {
        action: 'member.invited',
        subjectId: saved.id,
        details: { email, role },
      });
      return saved;
    });
  if (!settings.TENON_SMTP_URL) return save(false);

  const invitation = await save(true);
  const { name } = await db
    .selectFrom('accounts')
    .select('name')
    .where('id', '=', accountId)
    .executeTakeFirstOrThrow();
  const paragraphs = [
    `You are invited to join ${name} on Tenon, with the ${role} role.`,
    invitation.url,
    'The link works once, for seven days.',
  ];
  try {
    await sendMail(settings, { to: email, subject: `Join ${name} on Tenon`, paragraphs });
    return { ...invitation, url: null };
  } catch (error) {
    log.warn({ error }, 'could not send an invitation, so its link goes to the inviter');
    await db.updateTable('invitations').set({ provesEmail: false }).where('id', '=', invitation.id).execute();
    return invitation;
  }
}

export async function findInvitation(
  db: Database,
  token: string | null | undefined,
): Promise<Invitation | undefined> {
  if (!token) return undefined;
  return db
    .selectFrom('invitations')
    .innerJoin('accounts', 'accounts.id', 'invitations.accountId')
    .selectAll('invitations')
    .select('name as accountName')
    .where('hash', '=', sha256(token))
    .where('expiresAt', '>', sql<Date>`now()`)
    .executeTakeFirst();
}

export function invites(
  invitation: Invitation | undefined,
  email: string | undefined,
): invitation is Invitation {
  return invitation !== undefined && (invitation.email === null || invitation.email === email);
}

export function acceptInvitation(
  db: Database,
  token: string | undefined,
  person: { id: string; email: string },
): Promise<{ accountId: string }> {
  return db.transaction().execute(async (transaction) => {
    const found = await findInvitation(transaction, token);
    if (found) await lockTeam(transaction, found.accountId);
    // Whoever held the lock may have used the invitation up.
    const invitation = await findInvitation(transaction, token);
    if (!invites(invitation, person.email)) {
      throw new TenonError('FORBIDDEN', 'This invitation is used, expired, or for another email address.');
    }
    const { id, accountId, role } = invitation;
    await transaction
      .deleteFrom('invitations')
      .where('accountId', '=', accountId)
      .where((is) => is.or([is('id', '=', id), ...(role === 'owner' ? [is('email', 'is', null)] : [])]))
      .execute();
    await transaction
      .insertInto('members')
      .values({ accountId, personId: person.id, role })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    await audit(
      transaction,
      { accountId, kind: role, id: person.id },
      { action: 'member.joined', subjectId: person.id, details: { role } },
    );
    return { accountId };
  });
}
