import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { id } from '../../sdk/contracts/values.ts';
import type { Caller } from '../accounts/caller.ts';
import type { Claims } from './types.ts';

const columns = { id: 'id', domain: 'domain', authId: 'auth_id' } as const;
type TenantField = keyof typeof columns;

const selectors: [header: string, field: TenantField][] = [
  ['x-tenon-tenant-id', 'id'],
  ['organization-domain', 'domain'],
  ['organization-auth-id', 'authId'],
];

/** Finds a tenant that exists. It never creates one. */
export async function findTenant(
  { prepared }: Platform,
  accountId: string,
  field: TenantField,
  value: string,
): Promise<string> {
  const [tenant] = await prepared<{ id: string }>(
    `select id from tenants where account_id = $1 and ${columns[field]} = $2`,
    [accountId, field === 'domain' ? value.toLowerCase() : value],
  );
  if (!tenant) throw new TenonError('ACCESS_DENIED', `No tenant has the ${field} "${value}".`);
  return tenant.id;
}

async function selectedTenant(
  services: Platform,
  accountId: string,
  claims: Claims,
): Promise<string | undefined> {
  const [selector, ...others] = selectors.filter(([header]) => claims.header(header));
  if (!selector) return undefined;
  if (others.length > 0) {
    const names = selectors.map(([header]) => header).join(', ');
    throw new TenonError('INVALID_REQUEST', `Send only one of these headers: ${names}.`);
  }
  const [header, field] = selector;
  const value = id.safeParse(claims.header(header)).data;
  if (!value) throw new TenonError('INVALID_REQUEST', `${header} must be one line of up to 200 characters.`);
  return field === 'id' ? value : findTenant(services, accountId, field, value);
}

/** The caller's own tenant, the body's and the selector's: all that are given must be the same. */
export async function resolveTenant(services: Platform, caller: Caller, claims: Claims): Promise<string> {
  const named = [caller.tenantId, claims.tenantId, await selectedTenant(services, caller.accountId, claims)];
  const [tenantId, other] = new Set(named.filter((value) => typeof value === 'string'));
  if (tenantId === undefined) {
    throw new TenonError(
      'INVALID_REQUEST',
      'An account key must name the tenant, in "tenant_id" or the header x-tenon-tenant-id.',
    );
  }
  if (other === undefined) return tenantId;
  throw caller.tenantId
    ? new TenonError('FORBIDDEN', 'This key or token is bound to another tenant.')
    : new TenonError('INVALID_REQUEST', 'The body and the header name different tenants.');
}
