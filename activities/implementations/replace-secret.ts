import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { configuredDraft } from './drafts.ts';
import { revise, withDraft } from './find.ts';
import { openSecrets, parseSetup, secretBinding } from './setup-state.ts';
import { requireFit } from './setup-values.ts';
import { allVersions, findVersion } from './versions.ts';

/** The old value goes wherever it is stored, so that no rollback and no later publication brings it back. */
export function replaceSecrets(
  { db, vault }: GatewayServices,
  caller: Caller,
  input: Input<'replace-secret'>,
): Promise<Output<'replace-secret'>> {
  return withDraft(db, caller.accountId, input, async (transaction, draft) => {
    const { id, tenantId } = draft;
    const number = input.version ?? draft.version;
    if (number === null)
      throw new TenonError('NOT_PUBLISHED', "Nothing is published. Change the draft's secrets in setup.");
    const named = await findVersion(transaction, id, number);
    requireFit(await configuredDraft(transaction, { ...draft, artifactId: named.artifactId }), input);
    const oldValues = await openSecrets(vault, id, tenantId, parseSetup(named.setup));
    const replacements = new Map(
      Object.entries(oldValues).flatMap(([key, old]) =>
        Object.hasOwn(input.secrets, key) ? [[old, input.secrets[key]!]] : [],
      ),
    );

    /** Nothing, if this setup holds none of the old values. Elsewhere, a value may be under a field's earlier key. */
    async function rewrite(text: string, isNamed: boolean): Promise<string | undefined> {
      const setup = parseSetup(text);
      const stale = Object.entries(await openSecrets(vault, id, tenantId, setup)).flatMap(([key, value]) => {
        if (Object.hasOwn(oldValues, key) && oldValues[key] === value) {
          return Object.hasOwn(input.secrets, key) ? [[key, input.secrets[key]!] as const] : [];
        }
        return replacements.has(value) ? [[key, replacements.get(value)!] as const] : [];
      });
      const changes = isNamed ? Object.entries(input.secrets) : stale;
      const sealed = changes.map(([key, value]) => [
        key,
        vault.seal(value, secretBinding(id, tenantId, key)),
      ]);
      if (sealed.length === 0) return undefined;
      return stringifyJson({ ...setup, secrets: { ...setup.secrets, ...Object.fromEntries(sealed) } });
    }

    const versions = [];
    for (const { version, setup: before } of await allVersions(transaction, id)) {
      const setup = await rewrite(before, version === number);
      if (!setup) continue;
      await transaction
        .updateTable('versions')
        .set({ setup })
        .where('implementationId', '=', id)
        .where('version', '=', version)
        .execute();
      versions.push(version);
    }
    const setup = await rewrite(draft.setup, false);
    const { revision } = setup ? await revise(transaction, draft, { setup }) : draft;
    const details = { secrets: Object.keys(input.secrets), versions };
    await audit(transaction, caller, { action: 'secret.replaced', subjectId: id, tenantId, details });
    return { versions, revision };
  });
}
