import type { Sweep } from '../../infra/temporal/sweeper.ts';
import type { Validation } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { saveDraft } from '../implementations/drafts.ts';
import { updateSession } from './session-store.ts';
import { latestFault, productOf, recordingErrors } from './step.ts';
import { endTurn, openTurn, storedError } from './turn-store.ts';
import type { GenerationServices } from './types.ts';

/** Saves the conversation, and the draft if it passed review, in one transaction and only if neither has changed. */
export function finishGeneration({ db }: GenerationServices, turnId: string): Promise<void> {
  return recordingErrors(db, turnId, async () => {
    const { session, messages, actor, draft, models } = await openTurn(db, turnId);
    const [library, blueprint, checked, fault] = await Promise.all([
      productOf(db, turnId, 'documentation'),
      productOf(db, turnId, 'plan'),
      productOf(db, turnId, 'validation'),
      latestFault(db, turnId),
    ]);
    await db.transaction().execute(async (transaction) => {
      if (!(await endTurn(transaction, turnId, 'completed'))) return;
      const validation: Validation = fault?.validation ?? { valid: true, message: blueprint!.reply };
      const target = {
        tenantId: session.tenantId,
        implementationId: draft?.implementationId,
        expectedRevision: draft?.revision,
      };
      const saved = fault
        ? undefined
        : await saveDraft(transaction, actor, { ...target, artifact: checked!.artifact });
      await updateSession(transaction, session, {
        implementationId: saved?.id,
        messages: stringifyJson([...messages, { role: 'assistant', content: validation.message }]),
        validation: stringifyJson(validation),
        documentation: library && stringifyJson(library.documentation),
        sources: library && stringifyJson(library.sources),
        plan: blueprint && stringifyJson(blueprint.artifact.implementationPlan),
        models: stringifyJson(models),
      });
    });
  });
}

/** Ends a turn whose last activity failed with this code. The session and its draft stay as they were. */
export async function failGeneration(
  { db }: GenerationServices,
  turnId: string,
  code?: string,
): Promise<void> {
  const row = await db
    .selectFrom('generationTurns')
    .select('error')
    .where('id', '=', turnId)
    .executeTakeFirst();
  const isExplained = row?.error && parseJson<{ code: string }>(row.error).code === code;
  const unexplained = new TenonError(
    'INTERNAL',
    'The generation stopped unexpectedly. Nothing has changed, so try again.',
  );
  await db
    .transaction()
    .execute((transaction) =>
      endTurn(transaction, turnId, 'failed', isExplained ? row.error : storedError(unexplained)),
    );
}

export const generationSweep: Sweep<GenerationServices> = {
  async findOpen({ db }, before) {
    const open = db.selectFrom('generationTurns').select('id').where('status', '=', 'running');
    return (await open.where('startedAt', '<', before).execute()).map(({ id }) => id);
  },
  settle: failGeneration,
};
