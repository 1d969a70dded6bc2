import { TenonError } from '../../sdk/contracts/error.ts';
import { rolesOf, type CallerKind, type Role } from '../../sdk/contracts/operation.ts';

/** What a short-lived token is limited to. Subjects add their own fields to this interface. */
export interface Scope {
  extensionKey?: string;
}

/** Who is asking, once verified. */
export interface Caller {
  kind: CallerKind;
  /** The id of the key, token or member. */
  id: string;
  accountId: string;
  /** The one tenant that the caller is bound to. Null when it acts for the whole account. */
  tenantId: string | null;
  scope: Scope;
}

export function hasRole(caller: Caller, role: Role): boolean {
  return (rolesOf[caller.kind] as readonly Role[]).includes(role);
}

export function requireRole(caller: Caller, role: Role): void {
  if (hasRole(caller, role)) return;
  throw new TenonError(
    'FORBIDDEN',
    `This needs the "${role}" role, which this ${caller.kind.replace('-', ' ')} lacks.`,
  );
}
