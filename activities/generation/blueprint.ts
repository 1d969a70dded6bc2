import type { Access } from '../../sdk/contracts/access.ts';
import {
  ARTIFACT_FORMAT,
  type Artifact,
  type Assertion,
  type Resource,
} from '../../sdk/contracts/artifact.ts';
import type { Contract } from '../../sdk/contracts/extension.ts';
import { canonicalJson } from '../../sdk/contracts/json.ts';
import type { PlannedOperation } from '../../sdk/contracts/plan.ts';
import type { ProposedOperation, Proposal } from './answers.ts';
import type { Blueprint } from './types.ts';

/** Stands in until the coder has written, so that everything else can be validated first. */
const NO_CODE = 'export default () => null;';

/** The proposal's own operations, after those of the current draft that it keeps as they are. */
export function operationsOf(
  { keep, operations, openapi }: Proposal,
  current: Artifact | undefined,
): ProposedOperation[] {
  const isKept = ({ key }: Resource): boolean =>
    keep.includes(key) && !operations.some((operation) => operation.key === key);
  const kept = (current?.resources ?? []).filter(isKept).map(({ type: _type, ...resource }) => ({
    steps: 'Behave exactly as the current code does.',
    ...current!.implementationPlan?.operations?.find(({ key }) => key === resource.key),
    // With no OpenAPI file to import from again, the coder carries the tool over.
    ...(!openapi && { operation: undefined, uses: undefined }),
    ...resource,
  }));
  return [...kept, ...operations];
}

/** Assertions outlive a revision unless the plan drops them by name. */
function assertionsOf(operation: ProposedOperation, current: Artifact | undefined): Assertion[] {
  const dropped = new Set(operation.dropAssertions?.map(({ path }) => path));
  const earlier = current?.resources.find(({ key }) => key === operation.key)?.testing?.assertions ?? [];
  const all = [...earlier.filter(({ path }) => !dropped.has(path)), ...(operation.testing?.assertions ?? [])];
  return [
    ...new Map(
      all.map((assertion) => [canonicalJson({ ...assertion, description: '' }), assertion]),
    ).values(),
  ];
}

function toResource(operation: ProposedOperation, { contract, current, imported }: Surroundings): Resource {
  const { key, name, description } = operation;
  const plain = imported?.resources.find((resource) => resource.key === operation.operation);
  const assertions = assertionsOf(operation, current);
  return {
    key,
    type: contract.usage === 'ai-tools' ? 'tool' : contract.usage,
    name,
    description,
    inputSchema: plain?.inputSchema ?? contract.inputSchema ?? operation.inputSchema!,
    outputSchema: plain?.outputSchema ?? contract.outputSchema ?? operation.outputSchema!,
    readOnly: (plain ?? operation).readOnly ?? false,
    testing: { ...plain?.testing, ...operation.testing, ...(assertions.length > 0 && { assertions }) },
  };
}

function toPlanned({
  key,
  description,
  evidence,
  steps,
  operation,
  uses,
  example,
}: ProposedOperation): PlannedOperation {
  return { key, description, evidence, ...(operation ? { operation } : { steps, uses, example }) };
}

export interface Surroundings {
  contract: Contract;
  current?: Artifact;
  /** What the importer made of the operations that the proposal names. */
  imported?: Artifact;
}

/** Access is copied from the plan or the importer, so the coder can neither omit a credential nor add a host. */
export function toBlueprint(proposal: Proposal, surroundings: Surroundings): Blueprint {
  const { contract, current, imported } = surroundings;
  const {
    network = { allowedHosts: [] },
    setupSchema = [],
    tokenExchanges = [],
    oauth = [],
  }: Access = imported ?? proposal;
  const access = { network, setupSchema, tokenExchanges, oauth };
  const operations = operationsOf(proposal, current);
  const artifact: Artifact = {
    format: ARTIFACT_FORMAT,
    extensionKey: contract.key,
    metadata: { name: proposal.name, description: proposal.summary },
    capabilities: {
      multipleTools: operations.length > 1,
      externalHttp: network.allowedHosts.length > 0,
      secrets: oauth.length > 0 || setupSchema.some((field) => 'hosts' in field),
      dynamicConfig: setupSchema.some((field) => !('hosts' in field)),
    },
    ...access,
    resources: operations.map((operation) => toResource(operation, surroundings)),
    code: NO_CODE,
    implementationPlan: {
      summary: proposal.summary,
      authentication: proposal.authentication,
      ...access,
      operations: operations.map(toPlanned),
      connectionTest: (imported?.implementationPlan ?? proposal).connectionTest ?? null,
    },
  };
  const dropped = operations.flatMap(({ key, dropAssertions = [] }) =>
    dropAssertions.map(({ path, reason }) => `${key} ${path}: ${reason}`),
  );
  return { artifact, importedCode: imported?.code, reply: proposal.reply, dropped };
}
