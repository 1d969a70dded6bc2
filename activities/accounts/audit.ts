import type { Database } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { Caller } from './caller.ts';

export type Actor = Pick<Caller, 'accountId' | 'id'> & { kind: string };

export interface AuditEntry {
  /** `noun.verb`, in the past tense: `key.revoked`. */
  action: string;
  subjectId: string;
  tenantId?: string | null;
  /** The end user that it is about. The record is exported and deleted with that user. */
  userHash?: string | null;
  /** Never a secret. */
  details?: object;
}

/** Records a change, in the transaction that makes it. */
export async function audit(transaction: Database, actor: Actor, entry: AuditEntry): Promise<void> {
  await transaction
    .insertInto('auditRecords')
    .values({
      ...entry,
      id: newId('aud'),
      accountId: actor.accountId,
      actorKind: actor.kind,
      actorId: actor.id,
      details: stringifyJson(entry.details ?? {}),
    })
    .execute();
}

/** Stands for a deleted tenant's id in the one record that outlives it. Searching the log for the id finds it. */
export function deletedTenantSubject(
  vault: { digest(purpose: string, value: string): string },
  accountId: string,
  tenantId: string,
): string {
  return vault.digest('tenant', JSON.stringify([accountId, tenantId]));
}

/** Whoever runs a command on the server. */
export function operator(accountId: string, command: string): Actor {
  return { accountId, kind: 'operator', id: command };
}
