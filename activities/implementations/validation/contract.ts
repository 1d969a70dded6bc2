import type { Artifact } from '../../../sdk/contracts/artifact.ts';
import type { Issue } from '../../../sdk/contracts/error.ts';
import type { Capabilities, Contract } from '../../../sdk/contracts/extension.ts';
import { duplicates, fault } from './report.ts';

function* capabilityIssues(artifact: Artifact, contract: Contract): Generator<Issue> {
  const fields = artifact.setupSchema ?? [];
  const uses: Record<keyof Capabilities, string | false> = {
    multipleTools: artifact.resources.length > 1 && 'more than one resource',
    externalHttp: !!artifact.network?.allowedHosts.length && 'network hosts',
    secrets: (fields.some((field) => 'hosts' in field) || !!artifact.oauth?.length) && 'credentials',
    dynamicConfig: fields.some((field) => !('hosts' in field)) && 'config fields',
  };
  for (const [name, use] of Object.entries(uses) as [keyof Capabilities, string | false][]) {
    const [path, isDeclared] = [`capabilities.${name}`, artifact.capabilities?.[name]];
    if ((use || isDeclared) && !contract.capabilities[name]) {
      yield fault(
        path,
        'not_granted',
        `The extension does not grant "${name}"${use ? `, so it allows no ${use}` : ''}`,
      );
    } else if (use && !isDeclared) yield fault(path, 'required', `Set this to true to use ${use}`);
  }
}

/** Where an artifact goes beyond its extension. */
export function* contractIssues(artifact: Artifact, contract: Contract): Generator<Issue> {
  const { resources } = artifact;
  const { maxResources } = contract.constraints;
  if (artifact.extensionKey !== contract.key)
    yield fault('extensionKey', 'mismatch', `This must be "${contract.key}"`);
  if (contract.usage !== 'ai-tools' && resources.length > 1) {
    yield fault(
      'resources',
      'too_big',
      `An implementation of this ${contract.usage} has exactly one resource`,
    );
  } else if (resources.length > maxResources) {
    const message = `There are ${resources.length} resources, and the extension's maxResources is ${maxResources}`;
    yield fault('resources', 'too_big', message);
  }
  yield* capabilityIssues(artifact, contract);
  yield* duplicates(resources.map(({ key }, index) => ({ key, path: `resources[${index}].key` })));
}
