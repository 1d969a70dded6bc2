import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { artifact as artifactSchema } from '../../sdk/contracts/artifact.ts';
import type { Validation } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { SessionState } from '../../sdk/contracts/operations/authoring.ts';
import { implementationPlan } from '../../sdk/contracts/plan.ts';
import type { Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { loadArtifact } from '../implementations/artifacts.ts';
import { saveDraft } from '../implementations/drafts.ts';
import { findDraft } from '../implementations/find.ts';
import { findDestination } from '../implementations/submit.ts';
import { validateArtifact } from '../implementations/validate.ts';
import type { Models, StageModels } from '../models/types.ts';
import { takeIn, type Intake } from './intake.ts';
import { artifactInstructions, planningInstructions } from './prompts/external.ts';
import { toJsonSchema } from './prompts/rules.ts';
import { describeSession, findSession, updateSession } from './session-store.ts';
import type { SessionRow } from './tables.ts';
import type { GenerationServices } from './types.ts';

type Messages = SessionState['messages'];

export async function readContext(
  { db }: Platform,
  caller: Caller,
  input: Input<'authoring/context'>,
): Promise<Output<'authoring/context'>> {
  return {
    contract: await getContract(db, caller.accountId, input.extensionKey),
    instructions: artifactInstructions,
    implementationSchema: toJsonSchema(artifactSchema),
    planningInstructions,
    planSchema: toJsonSchema(implementationPlan),
  };
}

/** With no model configured a session still opens, and chooses at its first prompt. */
async function chooseModels(
  models: Models,
  accountId: string,
  coder: string | undefined,
): Promise<StageModels | undefined> {
  const stages = await models.choose(accountId).catch((error: unknown) => {
    if (coder || !(error instanceof TenonError)) throw error;
    return undefined;
  });
  if (!stages || !coder || coder === stages.coder.name) return stages;
  if (stages.coder.source === 'account') return { ...stages, coder: { ...stages.coder, name: coder } };
  throw new TenonError(
    'INVALID_REQUEST',
    `The platform's model is ${stages.coder.name}. Leave out "model", or use configure-provider.`,
  );
}

export async function createSession(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/create'>,
): Promise<SessionState> {
  const { db } = services;
  const { accountId } = caller;
  const { extensionKey, mode, implementationId } = input;
  await getContract(db, accountId, extensionKey);
  const { tenantId } = await findDestination(db, caller, input);
  const { documentation } = await takeIn(services, { accountId, tenantId, mode }, input);
  const models = mode === 'hosted' ? await chooseModels(services.models, accountId, input.model) : undefined;
  await ensureTenant(db, accountId, tenantId);
  const row = await db
    .insertInto('authoringSessions')
    .values({
      id: newId('ses'),
      accountId,
      tenantId,
      extensionKey,
      mode,
      implementationId,
      documentation: stringifyJson(documentation),
      models: models && stringifyJson(models),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  return describeSession(db, row);
}

/** Read from one snapshot, so that a completed turn never shows beside the state from before it. */
export function resumeSession(
  { db }: Platform,
  caller: Caller,
  input: Input<'authoring/resume'>,
): Promise<SessionState> {
  return db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (transaction) =>
      describeSession(transaction, await findSession(transaction, caller.accountId, input)),
    );
}

/** Documentation is added after what the session has, so that the indices in earlier quotes still hold. */
export async function addMessage({ db }: Platform, row: SessionRow, intake: Intake): Promise<SessionState> {
  const messages = stringifyJson([
    ...parseJson<Messages>(row.messages),
    { role: 'user', content: intake.message },
  ]);
  const documentation = stringifyJson([...parseJson<string[]>(row.documentation), ...intake.documentation]);
  return describeSession(db, await updateSession(db, row, { messages, documentation }));
}

export async function submitToSession(
  services: GenerationServices,
  caller: Caller,
  input: Input<'authoring/submit'> & { sessionId: string },
): Promise<SessionState & { validation: Validation }> {
  const { db } = services;
  const row = await findSession(db, caller.accountId, input);
  const { accountId, tenantId } = row;
  const implementationId = row.implementationId ?? undefined;
  if (input.implementationId && input.implementationId !== implementationId) {
    throw new TenonError('INVALID_REQUEST', 'This session works on another implementation.');
  }
  const current = implementationId ? await findDraft(db, accountId, { implementationId }) : undefined;
  const { validation, artifact } = await validateArtifact(services, {
    accountId,
    tenantId,
    contract: await getContract(db, accountId, row.extensionKey),
    artifact: input.artifact,
    sources: {
      documentation: parseJson<string[]>(row.documentation),
      message: parseJson<Messages>(row.messages).map(({ role, content }) => (role === 'user' ? content : '')),
      earlier: current && (await loadArtifact(db, current.artifactId)).implementationPlan,
    },
  });
  const saved = await db.transaction().execute(async (transaction) => {
    const { expectedRevision } = input;
    const draft =
      artifact &&
      (await saveDraft(transaction, caller, { tenantId, artifact, implementationId, expectedRevision }));
    return updateSession(transaction, row, {
      validation: stringifyJson(validation),
      implementationId: draft?.id,
      plan: artifact && stringifyJson(artifact.implementationPlan),
    });
  });
  return { ...(await describeSession(db, saved)), validation };
}
