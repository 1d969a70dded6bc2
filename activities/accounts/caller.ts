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
  // Members are told which members may, and keys and tokens which of those.
  const isMember = (kind: string): boolean => !kind.includes('-');
  const holders = (Object.keys(rolesOf) as CallerKind[])
    .filter((kind) => isMember(kind) === isMember(caller.kind) && hasRole({ ...caller, kind }, role))
    .map((kind) => kind.replace('-', ' '));
  const advice = holders.length > 0 ? ` These have it: ${holders.join(', ')}.` : '';
  throw new TenonError(
    'FORBIDDEN',
    `This needs the "${role}" role, which this ${caller.kind.replace('-', ' ')} lacks.${advice}`,
  );
}
