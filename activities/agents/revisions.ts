import { sql, type Selectable } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import type { AgentDefinition } from '../../sdk/contracts/agent.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { canonicalJson, parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Review } from '../../sdk/contracts/operations/agents.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { noSuchAgent } from './definitions.ts';
import { reviewDefinition } from './review.ts';
import type { AgentServices } from './types.ts';

type Agent = Selectable<Tables['agents']>;
type Revision = Selectable<Tables['agentRevisions']>;

/** In a transaction, this also holds the agent until the commit. */
export async function lockAgent(db: Database, accountId: string, agentId: string): Promise<Agent> {
  const agent = await db
    .selectFrom('agents')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('id', '=', agentId)
    .forNoKeyUpdate()
    .executeTakeFirst();
  if (!agent) throw noSuchAgent(agentId);
  return agent;
}

export async function getRevision(db: Database, agent: Agent, revision: number): Promise<Revision> {
  const row = await db
    .selectFrom('agentRevisions')
    .selectAll()
    .where('accountId', '=', agent.accountId)
    .where('agentId', '=', agent.id)
    .where('revision', '=', revision)
    .executeTakeFirst();
  if (!row) throw new TenonError('NOT_FOUND', `"${agent.id}" has no revision ${revision}.`);
  return row;
}

function requireLatest(agent: Agent, expectedRevision: number | undefined): void {
  if (expectedRevision === undefined || expectedRevision === agent.latestRevision) return;
  throw new TenonError(
    'REVISION_CONFLICT',
    `"${agent.id}" is at revision ${agent.latestRevision}, not ${expectedRevision}. Read it again.`,
  );
}

async function requireSound(
  services: AgentServices,
  accountId: string,
  definition: AgentDefinition,
): Promise<Review> {
  const review = await reviewDefinition(services, accountId, definition);
  const { issues } = review;
  if (issues.length > 0) throw new TenonError('INVALID_REQUEST', describeIssues(issues), { issues });
  return review;
}

async function updateAgent(db: Database, agent: Agent, changes: Partial<Agent>): Promise<void> {
  await db
    .updateTable('agents')
    .set(changes)
    .where('accountId', '=', agent.accountId)
    .where('id', '=', agent.id)
    .execute();
}

export async function saveAgent(
  services: AgentServices,
  caller: Caller,
  input: Input<'agents/save'>,
): Promise<Output<'agents/save'>> {
  const { accountId } = caller;
  const { agentId, expectedRevision, ...definition } = input;
  const review = await requireSound(services, accountId, definition);
  const text = canonicalJson(definition);

  const saved = await services.db.transaction().execute(async (transaction) => {
    await transaction
      .insertInto('agents')
      .values({ accountId, id: agentId })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    const agent = await lockAgent(transaction, accountId, agentId);
    requireLatest(agent, expectedRevision);
    const latest = agent.latestRevision ? await getRevision(transaction, agent, agent.latestRevision) : null;
    if (latest?.definition === text) return latest.revision;

    const revision = agent.latestRevision + 1;
    const name = definition.name ?? agentId;
    await transaction
      .insertInto('agentRevisions')
      .values({ id: newId('rev'), accountId, agentId, revision, name, definition: text })
      .execute();
    await updateAgent(transaction, agent, { latestRevision: revision });
    await audit(transaction, caller, { action: 'agent.saved', subjectId: agentId, details: { revision } });
    return revision;
  });
  return { agentId, revision: saved, ...review };
}

export async function publishAgent(
  services: AgentServices,
  caller: Caller,
  input: Input<'agents/publish'>,
): Promise<Output<'agents/publish'>> {
  const { db } = services;
  const { agentId, expectedRevision: revision } = input;
  const seen = await lockAgent(db, caller.accountId, agentId);
  requireLatest(seen, revision);
  const row = await getRevision(db, seen, revision);
  // The review takes connections of its own, so it stays outside the transaction.
  const { fingerprint } = await requireSound(services, caller.accountId, parseJson(row.definition));
  if ((input.fingerprint ?? fingerprint) !== fingerprint) {
    throw new TenonError(
      'PERMISSION_REVIEW_REQUIRED',
      'A tool has changed since that fingerprint was shown. Review the actions again.',
    );
  }

  await db.transaction().execute(async (transaction) => {
    const agent = await lockAgent(transaction, caller.accountId, agentId);
    requireLatest(agent, revision);
    if (agent.publishedRevision === revision && row.fingerprint === fingerprint) return;
    await transaction
      .updateTable('agentRevisions')
      .set({ fingerprint, publishedAt: sql`now()` })
      .where('id', '=', row.id)
      .execute();
    await updateAgent(transaction, agent, { publishedRevision: revision });
    const details = { revision, fingerprint };
    await audit(transaction, caller, { action: 'agent.published', subjectId: agentId, details });
  });
  return { agentId, revision, fingerprint };
}

export function rollBackAgent(
  { db }: AgentServices,
  caller: Caller,
  { agentId, revision }: Input<'agents/rollback'>,
): Promise<Output<'agents/rollback'>> {
  return db.transaction().execute(async (transaction) => {
    const agent = await lockAgent(transaction, caller.accountId, agentId);
    const { fingerprint } = await getRevision(transaction, agent, revision);
    if (!fingerprint) {
      throw new TenonError(
        'NOT_PUBLISHED',
        `Revision ${revision} was never published, so nobody reviewed it.`,
      );
    }
    await updateAgent(transaction, agent, { publishedRevision: revision });
    const details = { revision, from: agent.publishedRevision };
    await audit(transaction, caller, { action: 'agent.rolled-back', subjectId: agentId, details });
    return { agentId, revision, fingerprint };
  });
}

export function deleteAgent(
  { db }: AgentServices,
  caller: Caller,
  { agentId }: Input<'agents/delete'>,
): Promise<Output<'agents/delete'>> {
  return db.transaction().execute(async (transaction) => {
    const { numDeletedRows } = await transaction
      .deleteFrom('agents')
      .where('accountId', '=', caller.accountId)
      .where('id', '=', agentId)
      .executeTakeFirst();
    if (numDeletedRows === 0n) throw noSuchAgent(agentId);
    await audit(transaction, caller, { action: 'agent.deleted', subjectId: agentId });
    return { ok: true };
  });
}
