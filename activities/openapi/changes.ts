import type { Artifact } from '../../sdk/contracts/artifact.ts';
import { canonicalJson } from '../../sdk/contracts/json.ts';
import type { ImportChanges } from '../../sdk/contracts/operations/openapi.ts';
import { toolSource } from './code.ts';
import type { Conversion } from './convert.ts';

const RESOURCE_PARTS = ['name', 'description', 'inputSchema', 'outputSchema', 'readOnly', 'testing'] as const;
const ACCESS_PARTS = ['network', 'setupSchema', 'tokenExchanges', 'oauth'] as const;

function differing<Value>(parts: readonly (keyof Value & string)[], before: Value, after: Value): string[] {
  return parts.filter((part) => canonicalJson(before[part]) !== canonicalJson(after[part]));
}

/** How a new import differs from the draft that it replaces. */
export function compareImports(previous: Artifact, { artifact, tools }: Conversion): ImportChanges {
  const before = new Map(previous.resources.map((resource) => [resource.key, resource]));
  const after = new Set(artifact.resources.map(({ key }) => key));
  const sources = new Set(previous.code.split('\n\n'));
  const changed = tools.flatMap((tool) => {
    const { key } = tool.resource;
    if (!before.has(key)) return [];
    const parts = differing(RESOURCE_PARTS, before.get(key)!, tool.resource);
    if (!sources.has(toolSource(tool))) parts.push('request');
    return parts.length > 0 ? [{ key, parts }] : [];
  });
  return {
    added: [...after].filter((key) => !before.has(key)),
    removed: [...before.keys()].filter((key) => !after.has(key)),
    changed,
    access: differing(ACCESS_PARTS, previous, artifact),
  };
}
