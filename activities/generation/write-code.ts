import { validateArtifact } from '../implementations/validate.ts';
import { ask } from './ask.ts';
import { composeCode } from './compose-code.ts';
import { dryRun } from './dry-run.ts';
import { codeBriefing } from './prompts/briefing.ts';
import { coderInstructions } from './prompts/coder.ts';
import { readCode } from './read-answer.ts';
import { toFault } from './replies.ts';
import { defineStep, need } from './step.ts';

/** Plain OpenAPI operations already have their code, so a plan of nothing else calls no model. */
export const writeCode = defineStep('code', async (step) => {
  const blueprint = await need(step, 'plan');
  if (blueprint.artifact.implementationPlan!.operations!.every(({ operation }) => operation))
    return { product: null };
  const briefing = codeBriefing(step.turn, await need(step, 'selection'), blueprint);
  return { product: readCode(await ask(step, coderInstructions, briefing)) };
});

/** The same validation as for any artifact, and then the dry run. */
export const validateCode = defineStep('validation', async (step) => {
  const { services, turn } = step;
  const [blueprint, written] = await Promise.all([need(step, 'plan'), need(step, 'code')]);
  const retryWith = written ?? undefined;
  const candidate = { ...blueprint.artifact, code: composeCode(blueprint, written) };
  const { validation, artifact } = await validateArtifact(services, {
    ...turn.owner,
    contract: turn.contract,
    artifact: candidate,
  });
  if (!artifact)
    return { fault: toFault(turn, 'validation', 'INVALID_ARTIFACT', validation.issues!), retryWith };

  const { issues, omitsCredentials, transcript } = await dryRun(step, artifact);
  if (issues.length > 0) return { fault: toFault(turn, 'validation', 'DRY_RUN_FAILED', issues), retryWith };
  if (omitsCredentials && !blueprint.importedCode) {
    const omission = {
      path: 'artifact.code',
      code: 'plan_mismatch',
      message: 'No request carries the credential that the plan requires',
    };
    return { fault: toFault(turn, 'validation', 'PLAN_MISMATCH', [omission]), retryWith };
  }
  return { product: { artifact, transcript } };
});
