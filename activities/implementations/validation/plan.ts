import type { Artifact } from '../../../sdk/contracts/artifact.ts';
import type { Issue } from '../../../sdk/contracts/error.ts';
import { canonicalJson } from '../../../sdk/contracts/json.ts';
import type { Evidence, ImplementationPlan } from '../../../sdk/contracts/plan.ts';
import { fault } from './report.ts';

/** The texts that a plan's quotes point into, by their indices. */
export interface Sources extends Record<Evidence['source'], string[]> {
  /** The plan of the draft that is revised. Its quotes may point into another session's texts. */
  earlier?: ImplementationPlan;
}

/** White space, invisible marks, JSON's escapes, and the quotes and emphasis that nobody copies faithfully. */
const TYPOGRAPHY = /\\[nrt]|[\s\p{Cf}\\`*"'‘’“”]+/gu;

function asSet(items: unknown[] = []): string {
  return items.map(canonicalJson).toSorted().join();
}

/** Where an artifact departs from a part that its plan states. */
export function* planIssues(artifact: Artifact): Generator<Issue> {
  const plan = artifact.implementationPlan;
  if (!plan) return;
  if (plan.network && asSet(plan.network.allowedHosts) !== asSet(artifact.network?.allowedHosts)) {
    yield fault('network', 'plan_mismatch', "The hosts differ from the plan's");
  }
  for (const part of ['setupSchema', 'tokenExchanges', 'oauth'] as const) {
    if (plan[part] && asSet(plan[part]) !== asSet(artifact[part]))
      yield fault(part, 'plan_mismatch', "This differs from the plan's");
  }
  if (!plan.operations) return;
  const [planned, written] = [plan.operations, artifact.resources].map(
    (items) => new Set(items.map(({ key }) => key)),
  );
  for (const key of planned!.difference(written!))
    yield fault('resources', 'plan_mismatch', `The plan's "${key}" is missing`);
  for (const key of written!.difference(planned!))
    yield fault('resources', 'plan_mismatch', `"${key}" is not in the plan`);
}

function compact(text: string): string {
  return text.replace(TYPOGRAPHY, '').replace(/[‐-―]/g, '-');
}

function citations(plan: ImplementationPlan | undefined): (Evidence & { at: string })[] {
  const parts = [
    { at: 'authentication', evidence: plan?.authentication?.evidence },
    ...(plan?.operations ?? []).map(({ evidence }, index) => ({ at: `operations[${index}]`, evidence })),
  ];
  return parts.flatMap(({ at, evidence = [] }) =>
    evidence.map((cited, position) => ({ ...cited, at: `${at}.evidence[${position}]` })),
  );
}

/** The quotes that are not in the text they point to. Typography does not count. */
export function* evidenceIssues(plan: ImplementationPlan | undefined, sources: Sources): Generator<Issue> {
  const texts = { documentation: sources.documentation.map(compact), message: sources.message.map(compact) };
  const carried = new Set(citations(sources.earlier).map(({ quote }) => quote));
  for (const { at, source, index, quote } of citations(plan)) {
    if (carried.has(quote) || (compact(quote) && texts[source][index]?.includes(compact(quote)))) continue;
    yield fault(`implementationPlan.${at}`, 'quote_not_found', `This quote is not in ${source} ${index}`);
  }
}
