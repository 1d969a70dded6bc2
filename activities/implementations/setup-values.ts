import type { Database } from '../../infra/database/database.ts';
import { hostFields, isDnsLabel, type SetupField } from '../../sdk/contracts/access.ts';
import { TenonError, type Issue } from '../../sdk/contracts/error.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import type { Vault } from '../vault/vault.ts';
import { refuseSecrets, secretFinder } from './known-secrets.ts';
import { fitTo, ownFields, secretBinding, statusOf, type Configured, type Setup } from './setup-state.ts';

export type SetupValues = Input<'setup-page/save'>;

function faultOf(
  group: string,
  field: SetupField | undefined,
  value: unknown,
  isLabel: boolean,
): string | undefined {
  if (!field) return 'is not a field of this setup';
  if ((field.type === 'secret') !== (group === 'secrets')) {
    return field.type === 'secret' ? 'is a secret, so it belongs in "secrets"' : 'belongs in "config"';
  }
  if (value === null) return undefined;
  if (field.required && typeof value === 'string' && !value.trim()) return 'is required, and cannot be blank';
  if (field.type === 'secret')
    return (value as string).isWellFormed() ? undefined : 'is not valid Unicode text';
  if (typeof value !== field.type) return `must be a ${field.type}`;
  if (isLabel && !isDnsLabel(String(value).toLowerCase())) {
    return 'becomes one part of a host name, so use only letters, digits and hyphens, with no dots';
  }
  return undefined;
}

export function requireFit(
  configured: Configured,
  values: Partial<Pick<SetupValues, 'config' | 'secrets'>>,
): void {
  const fields = new Map(ownFields(configured).map((field) => [field.key, field]));
  const labels = new Set(configured.artifact.network?.allowedHosts.flatMap(hostFields));
  const issues = (['config', 'secrets'] as const).flatMap((group) =>
    Object.entries(values[group] ?? {}).flatMap(([key, value]): Issue[] => {
      const message = faultOf(group, fields.get(key), value, labels.has(key));
      return message ? [{ path: `${group}.${key}`, code: 'invalid_value', message }] : [];
    }),
  );
  if (issues.length > 0) throw new TenonError('INVALID_SETUP', describeIssues(issues), { issues });
}

/** Null removes a value. */
export function merged<Value>(
  saved: Record<string, Value>,
  changes: Record<string, Value | null>,
): Record<string, Value> {
  const entries = Object.entries({ ...saved, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, Value] => entry[1] !== null));
}

/** The setup after a save. Only `approvePermissions` changes what is approved. */
export async function applyValues(
  transaction: Database,
  vault: Vault,
  configured: Configured,
  values: SetupValues,
): Promise<Setup> {
  requireFit(configured, values);
  const { implementationId, tenantId } = configured;
  const texts = Object.entries(values.config).filter(([, value]) => typeof value === 'string');
  if (texts.length > 0) {
    const unsaved = Object.values(values.secrets).filter((secret) => secret !== null);
    const holdsSecret = await secretFinder({ db: transaction, vault }, configured, unsaved);
    refuseSecrets(
      holdsSecret,
      Object.fromEntries(texts.map(([key, value]) => [`config.${key}`, String(value)])),
    );
  }

  const sealed = Object.entries(values.secrets).map(([key, secret]): [string, string | null] => [
    key,
    secret && vault.seal(secret, secretBinding(implementationId, tenantId, key)),
  ]);
  const saved = fitTo(ownFields(configured), configured.setup);
  const setup = {
    config: merged(saved.config, values.config),
    secrets: merged(saved.secrets, Object.fromEntries(sealed)),
    approved: saved.approved,
  };
  return values.approvePermissions
    ? { ...setup, approved: statusOf({ ...configured, setup }).permissions }
    : setup;
}

/** What the audit log keeps of a save: the names of fields, and the permissions that were approved. */
export function describeSave(values: SetupValues, { approved }: Setup): object {
  return {
    config: Object.keys(values.config),
    secrets: Object.keys(values.secrets),
    approved: values.approvePermissions ? approved : undefined,
  };
}
