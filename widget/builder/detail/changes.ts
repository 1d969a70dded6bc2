import type { Config } from '../../../sdk/contracts/access.ts';
import type { Artifact } from '../../../sdk/contracts/artifact.ts';
import { canonicalJson } from '../../../sdk/contracts/json.ts';

/** A version, or the draft. */
export interface Snapshot {
  artifact: Artifact;
  config: Config;
}

export interface Change {
  kind: 'Added' | 'Removed' | 'Changed';
  text: string;
}

const differ = (one: unknown, other: unknown): boolean =>
  canonicalJson(one ?? null) !== canonicalJson(other ?? null);

/** Everything that a person would name, by an id that stays the same from version to version. */
function partsOf({
  artifact,
  config,
}: Snapshot): Map<string, { text: string; value: unknown; shown?: string }> {
  const { metadata, resources, network, setupSchema = [], tokenExchanges = [], oauth = [], code } = artifact;
  const parts: [id: string, text: string, value: unknown, shown?: string][] = [
    ['name', 'The name', metadata.name, metadata.name],
    ['description', 'The description', metadata.description],
    ['code', 'The code', code],
    ['plan', 'The plan', artifact.implementationPlan],
  ];
  for (const resource of resources)
    parts.push([`tool ${resource.key}`, `The tool “${resource.name}”`, resource]);
  for (const host of network?.allowedHosts ?? []) parts.push([`host ${host}`, `Access to ${host}`, true]);
  for (const signIn of [...tokenExchanges, ...oauth])
    parts.push([`sign-in ${signIn.key}`, `The sign-in “${signIn.key}”`, signIn]);
  for (const field of setupSchema) {
    parts.push([`field ${field.key}`, `The setup field “${field.label}”`, field]);
    parts.push([
      `value ${field.key}`,
      `The value of “${field.label}”`,
      config[field.key],
      String(config[field.key]),
    ]);
  }
  return new Map(
    parts
      .filter(([, , value]) => value !== undefined)
      .map(([id, text, value, shown]) => [id, { text, value, shown }]),
  );
}

/** How two snapshots differ, in plain words. Secrets cannot be read, so they are not compared. */
export function listChanges(before: Snapshot, after: Snapshot): Change[] {
  const [old, next] = [partsOf(before), partsOf(after)];
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((id): Change[] => {
    const [from, to] = [old.get(id), next.get(id)];
    if (!from || !to) return [{ kind: to ? 'Added' : 'Removed', text: (to ?? from)!.text }];
    if (!differ(from.value, to.value)) return [];
    return [
      {
        kind: 'Changed',
        text: to.shown === undefined ? to.text : `${to.text}, from “${from.shown}” to “${to.shown}”`,
      },
    ];
  });
}
