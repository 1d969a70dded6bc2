import type { Config, SetupField } from '../../sdk/contracts/access.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { Permissions, SetupStatus } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Connection } from '../gateway/session-types.ts';
import type { Binding, Vault } from '../vault/vault.ts';
import { isConnectionApproved, isDraftApproved, permissionsOf } from './permissions.ts';

/** What the `setup` column of a draft, a version or a connection holds. */
export interface Setup {
  config: Config;
  /** Sealed. */
  secrets: Record<string, string>;
  approved: Permissions | null;
}

/** An artifact with the values of one owner: a draft, a version, or a tenant's connection to a version. */
export interface Configured {
  accountId: string;
  tenantId: string | null;
  implementationId: string;
  shared: boolean;
  artifact: Artifact;
  setup: Setup;
  /** For a connection: the published version's setup, which supplies the fields that the account provides. */
  base?: Setup;
}

export function parseSetup(text: string | null | undefined): Setup {
  return text ? parseJson<Setup>(text) : { config: {}, secrets: {}, approved: null };
}

export function secretBinding(implementationId: string, tenantId: string | null, field: string): Binding {
  return { owner: `${implementationId}:${tenantId ?? ''}`, field };
}

/** The fields that this owner fills in. */
export function ownFields({ artifact, base }: Pick<Configured, 'artifact' | 'base'>): SetupField[] {
  return (artifact.setupSchema ?? []).filter(
    ({ type, providedBy }) => type !== 'delegated' && !(base && providedBy === 'account'),
  );
}

function pick<Value>(values: Record<string, Value>, keys: string[]): Record<string, Value> {
  return Object.fromEntries(Object.entries(values).filter(([key]) => keys.includes(key)));
}

/** Only the values that still fit one of these fields. */
export function fitTo(fields: SetupField[], setup: Setup): Setup {
  const keysOf = (fits: (field: SetupField) => boolean): string[] =>
    fields.filter(fits).map(({ key }) => key);
  return {
    config: pick(
      setup.config,
      keysOf(({ key, type }) => typeof setup.config[key] === type),
    ),
    secrets: pick(
      setup.secrets,
      keysOf(({ type }) => type === 'secret'),
    ),
    approved: setup.approved,
  };
}

/** The account's own test values for the other fields never reach a tenant. */
function providedByAccount({ artifact, base }: Configured): Setup {
  const fields = artifact.setupSchema?.filter(({ providedBy }) => providedBy === 'account') ?? [];
  return fitTo(fields, base ?? parseSetup(null));
}

/** Whether a tenant must connect before it can use a shared implementation. */
export function needsConnection(artifact: Artifact): boolean {
  return ownFields({ artifact, base: parseSetup(null) }).length > 0 || !!artifact.oauth?.length;
}

export function statusOf(configured: Configured): SetupStatus {
  const { artifact, base } = configured;
  const schema = ownFields(configured);
  const { config, secrets, approved } = fitTo(schema, configured.setup);
  const permissions = permissionsOf(artifact, { ...config, ...providedByAccount(configured).config });
  const permissionsApproved = base
    ? !needsConnection(artifact) || isConnectionApproved(artifact, permissions, approved)
    : isDraftApproved(permissions, approved);
  const missing = schema
    .filter(({ key, required }) => required && !Object.hasOwn(config, key) && !Object.hasOwn(secrets, key))
    .map(({ key }) => key);
  return {
    schema,
    config,
    secrets: Object.fromEntries(
      schema.filter(({ type }) => type === 'secret').map(({ key }) => [key, Object.hasOwn(secrets, key)]),
    ),
    missing,
    permissions,
    permissionsApproved,
    ready: permissionsApproved && missing.length === 0,
  };
}

export function requireReady(configured: Configured): void {
  const { missing, permissionsApproved } = statusOf(configured);
  if (missing.length > 0) {
    throw new TenonError(
      'SETUP_REQUIRED',
      `Complete setup first. It has no value for: ${missing.join(', ')}.`,
    );
  }
  if (!permissionsApproved) {
    throw new TenonError(
      'PERMISSION_REVIEW_REQUIRED',
      'Review and approve the current permissions in setup.',
    );
  }
}

export async function openSecrets(
  vault: Vault,
  implementationId: string,
  tenantId: string | null,
  { secrets }: Setup,
): Promise<Record<string, string>> {
  const opened = Object.entries(secrets).map(async ([key, sealed]) => [
    key,
    await vault.open(sealed, secretBinding(implementationId, tenantId, key)),
  ]);
  return Object.fromEntries(await Promise.all(opened));
}

/** What the gateway works with. Refuses unless setup is complete and approved. */
export async function toConnection(vault: Vault, configured: Configured): Promise<Connection> {
  requireReady(configured);
  const { accountId, tenantId, implementationId, shared, artifact } = configured;
  const [own, provided] = [fitTo(ownFields(configured), configured.setup), providedByAccount(configured)];
  const secrets = {
    ...(await openSecrets(vault, implementationId, tenantId, own)),
    ...(await openSecrets(vault, implementationId, null, provided)),
  };
  const config = { ...own.config, ...provided.config };
  return { accountId, tenantId, implementationId, shared, artifact, config, secrets };
}
