import type { Artifact } from '../../sdk/contracts/artifact.ts';
import { TenonError, type Issue } from '../../sdk/contracts/error.ts';
import { importOperations } from '../documentation/background.ts';
import type { Reading } from '../documentation/material.ts';
import { secretMasker } from '../implementations/known-secrets.ts';
import { validateArtifact } from '../implementations/validate.ts';
import { evidenceIssues, type Sources } from '../implementations/validation/plan.ts';
import { planAnswer, type Proposal } from './answers.ts';
import { ask } from './ask.ts';
import { operationsOf, toBlueprint } from './blueprint.ts';
import { exampleIssues, inventedHosts, missingEvidence, omissions } from './plan-issues.ts';
import { planBriefing } from './prompts/briefing.ts';
import { plannerInstructions } from './prompts/planner.ts';
import { readAnswer } from './read-answer.ts';
import { toFault, type FaultCode } from './replies.ts';
import { documentsOf } from './select-sections.ts';
import { defineStep, need, type Step } from './step.ts';
import type { Blueprint, Library, Turn } from './types.ts';

interface Checked {
  blueprint?: Blueprint;
  code: FaultCode;
  issues: Issue[];
}

/** An OpenAPI file is shown to the model rewritten, so a quote may come from either form. */
async function sourcesOf(
  { services, turn }: Step,
  { documentation }: Library,
  readings: Reading[],
): Promise<Sources> {
  const mask = await secretMasker(services, turn.owner);
  return {
    documentation: documentation.map((text, index) => `${text}\n${mask(readings[index]!.text)}`),
    message: turn.messages.map(({ role, content }) => (role === 'user' ? mask(content) : '')),
    earlier: turn.current?.implementationPlan,
  };
}

/** The importer's artifact for the operations that the proposal names, or why there is none. */
async function runImporter(
  { contract, current, session }: Turn,
  proposal: Proposal,
  library: Library,
): Promise<{ imported?: Artifact; problems: string[] }> {
  const operations = [
    ...new Set(operationsOf(proposal, current).flatMap(({ operation, uses = [] }) => operation ?? uses)),
  ];
  if (!proposal.openapi)
    return { problems: operations.length > 0 ? ['"operation" and "uses" need this'] : [] };
  const { documentation, ...options } = proposal.openapi;
  const document = documentsOf(library)[documentation];
  if (!document) return { problems: [`There is no document ${documentation}`] };
  try {
    const shared = session.tenantId === null;
    const { artifact, skipped } = await importOperations({
      ...document,
      ...options,
      extensionKey: contract.key,
      operations,
      shared,
    });
    const unknown = operations.filter((id) => !artifact.resources.some(({ key }) => key === id));
    const problems = unknown.map(
      (id) => `${id}: ${skipped.find((one) => one.id === id)?.reason ?? 'Name an operation by its id'}`,
    );
    return { imported: artifact, problems };
  } catch (error) {
    if (!(error instanceof TenonError) || !error.code.startsWith('INVALID_')) throw error;
    return { problems: [error.message] };
  }
}

function groundingIssues(
  turn: Turn,
  proposal: Proposal,
  { artifact }: Blueprint,
  sources: Sources,
  library: Library,
): Issue[] {
  const baseHost = URL.parse(proposal.openapi?.baseUrl ?? '')?.hostname;
  const chosen = proposal.openapi ? [baseHost ?? []].flat() : artifact.network!.allowedHosts;
  const isNew = (host: string): boolean => !turn.current?.network?.allowedHosts.includes(host);
  const texts = [
    ...sources.documentation,
    ...sources.message,
    ...library.sources.map(({ sourceUrl = '' }) => sourceUrl),
  ];
  const misquotes = evidenceIssues(
    { authentication: proposal.authentication, operations: proposal.operations },
    sources,
  );
  return [...missingEvidence(proposal, turn), ...misquotes, ...inventedHosts(chosen.filter(isNew), texts)];
}

async function check(step: Step, proposal: Proposal, readings: Reading[]): Promise<Checked> {
  const { services, turn } = step;
  const omitted = [...omissions(proposal, turn)];
  if (omitted.length > 0) return { code: 'INVALID_ARTIFACT', issues: omitted };
  const library = await need(step, 'documentation');
  const { imported, problems } = await runImporter(turn, proposal, library);
  if (problems.length > 0) {
    return {
      code: 'PLAN_MISMATCH',
      issues: problems.map((message) => ({ path: 'plan.openapi', code: 'not_imported', message })),
    };
  }
  const blueprint = toBlueprint(proposal, { ...turn, imported });
  const { validation } = await validateArtifact(services, {
    ...turn.owner,
    contract: turn.contract,
    artifact: blueprint.artifact,
  });
  // Not kept as the session's plan, because it may hold a credential.
  if (!validation.valid) return { code: 'INVALID_ARTIFACT', issues: validation.issues! };
  const contradictions = [...exampleIssues(blueprint.artifact)];
  if (contradictions.length > 0) return { blueprint, code: 'INVALID_ARTIFACT', issues: contradictions };
  const issues = groundingIssues(
    turn,
    proposal,
    blueprint,
    await sourcesOf(step, library, readings),
    library,
  );
  return { blueprint, code: 'PLAN_EVIDENCE_INVALID', issues };
}

/** Asks for a plan, and checks all of it that needs no code: its shape, its quotes, its hosts and the contract. */
export const planTools = defineStep('plan', async (step) => {
  const { turn } = step;
  const readings = await need(step, 'selection');
  const answer = await ask(step, plannerInstructions, planBriefing(turn, readings));
  const { value, issues: malformed } = readAnswer(answer, planAnswer, 'plan');
  if (!value) return { fault: toFault(turn, 'plan', 'INVALID_ARTIFACT', malformed), retryWith: answer };
  if (value.status !== 'ready') {
    const { status, reply: message, ...rest } = value;
    const code = status === 'clarification' ? 'CLARIFICATION_REQUIRED' : 'AUTH_UNSUPPORTED';
    const details = { ...rest, message: 'reason' in rest ? rest.reason : rest.questions.join('\n') };
    return { fault: { valid: false, code, stage: 'plan', message, details } };
  }
  const { blueprint: product, code, issues } = await check(step, value, readings);
  return issues.length > 0
    ? { product, fault: toFault(turn, 'plan', code, issues), retryWith: answer }
    : { product };
});
