import type { Database } from '../../infra/database/database.ts';
import { toPage } from '../../infra/database/page.ts';
import type { AgentDefinition } from '../../sdk/contracts/agent.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Caller } from '../accounts/caller.ts';
import { toAccess } from './assignments.ts';
import { reviewDefinition } from './review.ts';
import { getRevision, lockAgent } from './revisions.ts';
import type { AgentServices } from './types.ts';

async function readSummaries(
  db: Database,
  accountId: string,
  { agentId, cursor, limit }: Input<'agents/list'> & { agentId?: string },
): Promise<Output<'agents/list'>> {
  const rows = await db
    .selectFrom('agents as a')
    .innerJoin('agentRevisions as r', (join) =>
      join
        .onRef('r.accountId', '=', 'a.accountId')
        .onRef('r.agentId', '=', 'a.id')
        .onRef('r.revision', '=', 'a.latestRevision'),
    )
    .leftJoin('agentAssignments as s', (join) =>
      join
        .onRef('s.accountId', '=', 'a.accountId')
        .onRef('s.agentId', '=', 'a.id')
        .on('s.tenantId', 'is', null),
    )
    .select(['a.id', 'a.latestRevision', 'a.publishedRevision', 'a.createdAt'])
    .select(['r.name', 'r.createdAt as updatedAt', 's.access', 's.emails'])
    .where('a.accountId', '=', accountId)
    .$if(!!agentId, (query) => query.where('a.id', '=', agentId!))
    .$if(!!cursor, (query) => query.where('a.id', '>', cursor!))
    .orderBy('a.id')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, ({ id, access, emails, createdAt, updatedAt, ...agent }) => ({
    agentId: id,
    ...agent,
    defaultAccess: toAccess({ access, emails }),
    createdAt: createdAt.toISOString(),
    updatedAt: updatedAt.toISOString(),
  }));
}

export function listAgents(
  { db }: AgentServices,
  caller: Caller,
  input: Input<'agents/list'>,
): Promise<Output<'agents/list'>> {
  return readSummaries(db, caller.accountId, input);
}

export async function getAgent(
  services: AgentServices,
  { accountId }: Caller,
  { agentId, revision }: Input<'agents/get'>,
): Promise<Output<'agents/get'>> {
  const { summary, row } = await services.db.transaction().execute(async (transaction) => {
    const agent = await lockAgent(transaction, accountId, agentId);
    const { items } = await readSummaries(transaction, accountId, { agentId, limit: 1 });
    return {
      summary: items[0]!,
      row: await getRevision(transaction, agent, revision ?? agent.latestRevision),
    };
  });
  const definition = parseJson<AgentDefinition>(row.definition);
  const review = await reviewDefinition(services, accountId, definition);
  return { ...summary, revision: row.revision, definition, review };
}

export async function listRevisions(
  { db }: AgentServices,
  { accountId }: Caller,
  { agentId, cursor, limit }: Input<'agents/revisions'>,
): Promise<Output<'agents/revisions'>> {
  const { publishedRevision } = await lockAgent(db, accountId, agentId);
  const rows = await db
    .selectFrom('agentRevisions')
    .select(['id', 'revision', 'fingerprint', 'publishedAt', 'createdAt'])
    .where('accountId', '=', accountId)
    .where('agentId', '=', agentId)
    .$if(!!cursor, (query) =>
      query.where(
        'revision',
        '<',
        db.selectFrom('agentRevisions').select('revision').where('id', '=', cursor!),
      ),
    )
    .orderBy('revision', 'desc')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, ({ revision, fingerprint, publishedAt, createdAt }) => ({
    revision,
    current: revision === publishedRevision,
    fingerprint,
    publishedAt: publishedAt?.toISOString() ?? null,
    createdAt: createdAt.toISOString(),
  }));
}
