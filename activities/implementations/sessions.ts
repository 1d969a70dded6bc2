import { sql, type Updateable } from 'kysely';
import { z } from 'zod';
import type { Database, Tables } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { artifact as artifactSchema } from '../../sdk/contracts/artifact.ts';
import type { Validation } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson, stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { SessionState } from '../../sdk/contracts/operations/authoring.ts';
import { implementationPlan } from '../../sdk/contracts/plan.ts';
import type { Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { describeDraft, saveDraft } from './drafts.ts';
import { findDraft, requireRevision } from './find.ts';
import { refuseSecrets, secretFinder, type Owner } from './known-secrets.ts';
import { findDestination } from './submit.ts';
import type { SessionRow } from './tables.ts';
import { validateArtifact } from './validate.ts';

type Messages = SessionState['messages'];

export async function readContext(
  { db }: Platform,
  caller: Caller,
  input: Input<'authoring/context'>,
): Promise<Output<'authoring/context'>> {
  const toSchema = (schema: z.ZodType): Json => z.toJSONSchema(schema, { io: 'input' }) as Json;
  return {
    contract: await getContract(db, caller.accountId, input.extensionKey),
    implementationSchema: toSchema(artifactSchema),
    planSchema: toSchema(implementationPlan),
  };
}

export async function findSession(
  db: Database,
  accountId: string,
  target: Input<'authoring/resume'>,
): Promise<SessionRow> {
  const row = await db
    .selectFrom('authoringSessions')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('id', '=', target.sessionId)
    .$if(!!target.tenantId, (query) => query.where('tenantId', '=', target.tenantId!))
    .$if(!!target.extensionKey, (query) => query.where('extensionKey', '=', target.extensionKey!))
    .executeTakeFirst();
  if (!row) throw new TenonError('NOT_FOUND', 'There is no such session.');
  return row;
}

export async function describeSession(db: Database, row: SessionRow): Promise<SessionState> {
  const { id, accountId, tenantId, extensionKey, mode, revision, implementationId } = row;
  return {
    id,
    tenantId,
    extensionKey,
    mode,
    revision,
    messages: parseJson<Messages>(row.messages),
    documentation: parseJson<string[]>(row.documentation),
    validation: parseJson<Validation | null>(row.validation ?? 'null'),
    implementationId,
    draft: implementationId
      ? await describeDraft(db, await findDraft(db, accountId, { implementationId }))
      : null,
  };
}

/** Refuses if the session has changed since it was read. */
export async function updateSession(
  db: Database,
  { id, revision }: SessionRow,
  changes: Updateable<Tables['authoringSessions']>,
): Promise<SessionRow> {
  const row = await db
    .updateTable('authoringSessions')
    .set({ ...changes, revision: revision + 1, updatedAt: sql`now()` })
    .where('id', '=', id)
    .where('revision', '=', revision)
    .returningAll()
    .executeTakeFirst();
  if (!row)
    throw new TenonError('REVISION_CONFLICT', 'The session changed meanwhile. Resume it and try again.');
  return row;
}

async function refusePastedSecrets(
  services: GatewayServices,
  owner: Owner,
  { message = '', documentation = [] }: { message?: string; documentation?: string[] },
): Promise<void> {
  const documents = documentation.map((text, index) => [`documentation[${index}]`, text]);
  refuseSecrets(await secretFinder(services, owner), { message, ...Object.fromEntries(documents) });
}

export async function createSession(
  services: GatewayServices,
  caller: Caller,
  input: Input<'authoring/create'>,
): Promise<SessionState> {
  const { db } = services;
  const { accountId } = caller;
  const { extensionKey, mode, implementationId } = input;
  await getContract(db, accountId, extensionKey);
  const { tenantId } = await findDestination(db, caller, input);
  await refusePastedSecrets(services, { accountId, tenantId }, input);
  await ensureTenant(db, accountId, tenantId);
  const documentation = stringifyJson(input.documentation);
  const row = await db
    .insertInto('authoringSessions')
    .values({ id: newId('ses'), accountId, tenantId, extensionKey, mode, implementationId, documentation })
    .returningAll()
    .executeTakeFirstOrThrow();
  return describeSession(db, row);
}

export async function resumeSession(
  { db }: Platform,
  caller: Caller,
  input: Input<'authoring/resume'>,
): Promise<SessionState> {
  return describeSession(db, await findSession(db, caller.accountId, input));
}

/** Documentation is added after what the session has, so that the indices in earlier quotes still hold. */
export async function addMessage(
  services: GatewayServices,
  caller: Caller,
  input: Input<'authoring/prompt'>,
): Promise<SessionState> {
  const { db } = services;
  const row = await findSession(db, caller.accountId, input);
  requireRevision(row.revision, input.expectedRevision);
  await refusePastedSecrets(services, row, input);
  const messages = stringifyJson([
    ...parseJson<Messages>(row.messages),
    { role: 'user', content: input.message },
  ]);
  const documentation = stringifyJson([
    ...parseJson<string[]>(row.documentation),
    ...(input.documentation ?? []),
  ]);
  return describeSession(db, await updateSession(db, row, { messages, documentation }));
}

export async function submitToSession(
  services: ExecutorServices,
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
  const { validation, artifact } = await validateArtifact(services, {
    accountId,
    tenantId,
    contract: await getContract(db, accountId, row.extensionKey),
    artifact: input.artifact,
    sources: {
      documentation: parseJson<string[]>(row.documentation),
      message: parseJson<Messages>(row.messages).map(({ role, content }) => (role === 'user' ? content : '')),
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
    });
  });
  return { ...(await describeSession(db, saved)), validation };
}
