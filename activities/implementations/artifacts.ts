import { LRUCache } from 'lru-cache';
import type { Database } from '../../infra/database/database.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Artifact, Resource } from '../../sdk/contracts/artifact.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';

// An id names one text for ever. The size counts characters of JSON.
const cache = new LRUCache<string, Artifact>({ maxSize: 64 * 1024 * 1024 });

/** The same object while it is cached, so treat it as frozen. */
export async function loadArtifact(db: Database, id: string): Promise<Artifact> {
  const cached = cache.get(id);
  if (cached) return cached;
  const row = await db.selectFrom('artifacts').select('body').where('id', '=', id).executeTakeFirst();
  if (!row) throw new TenonError('REVISION_CONFLICT', 'The implementation has just changed. Read it again.');
  const artifact = cache.get(id) ?? parseJson<Artifact>(row.body);
  cache.set(id, artifact, { size: row.body.length });
  return artifact;
}

export async function storeArtifact(
  transaction: Database,
  { id, artifactId }: { id: string; artifactId: string },
  artifact: Artifact,
): Promise<void> {
  const body = stringifyJson(artifact);
  await transaction.insertInto('artifacts').values({ id: artifactId, implementationId: id, body }).execute();
  cache.set(artifactId, artifact, { size: body.length });
  const published = transaction
    .selectFrom('versions')
    .select('artifactId')
    .where('implementationId', '=', id);
  await transaction
    .deleteFrom('artifacts')
    .where('implementationId', '=', id)
    .where('id', '!=', artifactId)
    .where('id', 'not in', published)
    .execute();
}

/** The key may be left out when there is only one resource. */
export function findResource({ resources }: Artifact, key: string | undefined): Resource {
  if (key === undefined && resources.length === 1) return resources[0]!;
  const found = resources.find((resource) => resource.key === key);
  if (found) return found;
  const known = `It has: ${resources
    .slice(0, 20)
    .map((resource) => resource.key)
    .join(', ')}`;
  const list = resources.length > 20 ? `${known} and more.` : `${known}.`;
  throw key === undefined
    ? new TenonError('INVALID_REQUEST', `Name one of this implementation's resources. ${list}`)
    : new TenonError('NOT_FOUND', `This implementation has no resource "${key}". ${list}`);
}
