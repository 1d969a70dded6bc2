import type { Selectable } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Database, Tables } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import type { ToolDeclaration } from '../../sdk/contracts/application.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { parseJson } from '../../sdk/contracts/json.ts';

export interface ApplicationTool extends ToolDeclaration {
  /** The application's revision at which this tool's contract last changed. Rewording it does not count. */
  revision: number;
}

export interface SavedApplication extends Selectable<Tables['applications']> {
  tools: ApplicationTool[];
}

const revisions = new LRUCache<string, ApplicationTool[]>({ maxSize: 16 * 1024 * 1024 });

export function noSuchApplication(): TenonError {
  return new TenonError('NOT_FOUND', 'There is no such application.');
}

/** The same objects while they are cached, so treat them as frozen. */
export async function loadTools(
  db: Database,
  applicationId: string,
  revision: number,
): Promise<ApplicationTool[]> {
  const key = `${applicationId} ${revision}`;
  const cached = revisions.get(key);
  if (cached) return cached;
  const { tools: text } = await db
    .selectFrom('applicationRevisions')
    .select('tools')
    .where('applicationId', '=', applicationId)
    .where('revision', '=', revision)
    .executeTakeFirstOrThrow(noSuchApplication);
  const tools = parseJson<ApplicationTool[]>(text);
  revisions.set(key, tools, { size: text.length });
  return tools;
}

/** With no names, all of the account's. */
export async function findApplications(
  { db }: Pick<Platform, 'db'>,
  accountId: string,
  names?: string[],
): Promise<SavedApplication[]> {
  if (names?.length === 0) return [];
  const rows = await db
    .selectFrom('applications')
    .selectAll()
    .where('accountId', '=', accountId)
    .$if(!!names, (query) => query.where('name', 'in', names!))
    .orderBy('name')
    .execute();
  return Promise.all(rows.map(async (row) => ({ ...row, tools: await loadTools(db, row.id, row.revision) })));
}
