import { inSlices } from '../../infra/slices.ts';
import { artifact as artifactSchema, type Artifact } from '../../sdk/contracts/artifact.ts';
import type { Validation } from '../../sdk/contracts/draft.ts';
import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import type { Contract } from '../../sdk/contracts/extension.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import { describeIssues, toIssues } from '../../sdk/contracts/values.ts';
import { checkCode } from '../executor/check-code.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import { secretFinder, type Owner } from './known-secrets.ts';
import { accessIssues } from './validation/access.ts';
import { contractIssues } from './validation/contract.ts';
import { evidenceIssues, planIssues, type Sources } from './validation/plan.ts';
import { fault } from './validation/report.ts';
import { resourceIssues } from './validation/resource.ts';

export interface Candidate extends Owner {
  contract: Contract;
  artifact: unknown;
  /** A session's texts, to check the plan's quotes against. */
  sources?: Sources;
}

/** `artifact` is present when it is valid. */
export type Verdict = { validation: Validation; artifact?: Artifact };

function reject(code: ErrorCode, found: Issue[]): Verdict {
  const issues = found.slice(0, limits.issues);
  const more = issues.length > 1 ? ` (and ${issues.length - 1} more)` : '';
  const message = `The tool was not saved. ${describeIssues(issues.slice(0, 1))}${more}.`;
  const details = { message: describeIssues(issues) };
  return { validation: { valid: false, code, stage: 'validation', message, details, issues } };
}

async function firstIssues<Item>(
  items: Item[],
  check: (item: Item, index: number) => Iterable<Issue>,
): Promise<Issue[]> {
  const issues: Issue[] = [];
  for await (const [index, item] of inSlices(items.entries()))
    for (const issue of check(item, index)) if (issues.push(issue) === limits.issues) return issues;
  return issues;
}

/** Comes first, because other issues quote the artifact. */
async function contentIssues(services: ExecutorServices, candidate: Candidate): Promise<Issue[]> {
  const holdsSecret = await secretFinder(services, candidate);
  const parts = Object.entries(
    typeof candidate.artifact === 'object' ? { ...candidate.artifact } : {},
  ).flatMap(([name, value]): [string, unknown][] =>
    name === 'resources' && Array.isArray(value)
      ? value.map((item, index) => [`${name}[${index}]`, item])
      : [[name, value]],
  );
  let bytes = 0;
  const issues = await firstIssues(parts, ([path, value]) => {
    const text = typeof value === 'string' ? value : stringifyJson(value);
    bytes += Buffer.byteLength(text);
    const message = 'This holds what looks like a credential. Remove it, and declare a secret in setupSchema';
    return holdsSecret(text) ? [fault(path, 'secret', message)] : [];
  });
  if (bytes <= limits.artifactBytes) return issues;
  return [
    {
      path: 'artifact',
      code: 'too_big',
      message: `An artifact may be ${formatBytes(limits.artifactBytes)} at most`,
    },
  ];
}

/** Checks an artifact, whoever wrote it. Nothing is saved. */
export async function validateArtifact(services: ExecutorServices, candidate: Candidate): Promise<Verdict> {
  const { contract, sources } = candidate;
  const inContent = await contentIssues(services, candidate);
  if (inContent.length > 0) return reject('INVALID_ARTIFACT', inContent);
  const parsed = artifactSchema.safeParse(candidate.artifact);
  if (!parsed.success) return reject('INVALID_ARTIFACT', toIssues(parsed.error, ['artifact']));

  const artifact = parsed.data;
  const issues = [
    ...contractIssues(artifact, contract).take(limits.issues),
    ...(await firstIssues(artifact.resources, (resource, index) =>
      resourceIssues(resource, index, contract),
    )),
    ...accessIssues(artifact, candidate.tenantId === null).take(limits.issues),
    ...(await checkCode(services, artifact.code, `${candidate.accountId} ${candidate.tenantId}`)),
  ];
  if (issues.length > 0) return reject('INVALID_ARTIFACT', issues);

  const mismatches = [...planIssues(artifact)];
  if (mismatches.length > 0) return reject('PLAN_MISMATCH', mismatches);
  const misquotes = sources ? [...evidenceIssues(artifact.implementationPlan, sources)] : [];
  return misquotes.length > 0
    ? reject('PLAN_EVIDENCE_INVALID', misquotes)
    : { validation: { valid: true }, artifact };
}
