import type { SelectQueryBuilder } from 'kysely';
import type { Database, Tables } from '../../infra/database/database.ts';
import { sharedRead } from '../../infra/database/rounds.ts';
import type { Platform } from '../../infra/platform.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import { loadArtifact } from './artifacts.ts';
import { parseSetup, statusOf, type Configured } from './setup-state.ts';

/** An implementation's current version, with one tenant's connection if it is shared. */
export interface PublishedRow {
  id: string;
  accountId: string;
  tenantId: string | null;
  extensionKey: string;
  disabled: boolean;
  releases: number;
  version: number;
  artifactId: string;
  setup: string;
  connectionSetup: string | null;
  connectionRevision: number | null;
}

export interface Published extends Pick<
  PublishedRow,
  'id' | 'tenantId' | 'extensionKey' | 'version' | 'artifactId'
> {
  artifact: Artifact;
}

type PublishedQuery = SelectQueryBuilder<Tables & { i: Tables['implementations'] }, 'i', PublishedRow>;

/** Every published implementation of the account, as `i`. */
export function selectPublished(db: Database, accountId: string, tenantId: string | null): PublishedQuery {
  return db
    .selectFrom('implementations as i')
    .innerJoin('versions as v', (join) =>
      join.onRef('v.implementationId', '=', 'i.id').onRef('v.version', '=', 'i.version'),
    )
    .leftJoin('connections as c', (join) =>
      join.onRef('c.implementationId', '=', 'i.id').on('c.tenantId', '=', tenantId),
    )
    .select(['i.id', 'i.accountId', 'i.tenantId', 'i.extensionKey', 'i.disabled', 'i.releases'])
    .select([
      'v.version',
      'v.artifactId',
      'v.setup',
      'c.setup as connectionSetup',
      'c.revision as connectionRevision',
    ])
    .where('i.accountId', '=', accountId)
    .orderBy('i.id') as unknown as PublishedQuery;
}

type Version = Pick<
  PublishedRow,
  'id' | 'accountId' | 'tenantId' | 'artifactId' | 'setup' | 'connectionSetup'
>;

/** The values that this tenant runs the version with. */
export async function configure(db: Database, row: Version, tenantId: string | null): Promise<Configured> {
  const artifact = await loadArtifact(db, row.artifactId);
  const shared = row.tenantId === null;
  const owner = { accountId: row.accountId, tenantId, implementationId: row.id, shared, artifact };
  return shared
    ? { ...owner, setup: parseSetup(row.connectionSetup), base: parseSetup(row.setup) }
    : { ...owner, setup: parseSetup(row.setup) };
}

async function toPublished(db: Database, row: Omit<Published, 'artifact'>): Promise<Published> {
  const { id, tenantId, extensionKey, version, artifactId } = row;
  return { id, tenantId, extensionKey, version, artifactId, artifact: await loadArtifact(db, artifactId) };
}

export interface PublishedFilter {
  accountId: string;
  tenantId: string | null;
  /** With either list, only what one of them names. */
  extensionKeys?: string[];
  implementationIds?: string[];
}

const usable = (owner: string): string => `
  select i.id, i.account_id as "accountId", i.tenant_id as "tenantId", i.extension_key as "extensionKey",
    v.version, v.artifact_id as "artifactId", v.setup, c.setup as "connectionSetup"
  from implementations i
  join versions v on v.implementation_id = i.id and v.version = i.version
  left join connections c on c.implementation_id = i.id and c.tenant_id = $2
  where i.account_id = $1 and ${owner} and not i.disabled and (not $3 or i.extension_key = any($4) or i.id = any($5))`;

const readUsable = sharedRead<Version & Omit<Published, 'artifact'>>(
  `${usable('i.tenant_id = $2')} union all ${usable('i.tenant_id is null')} order by id`,
);

/** What a tenant can run now: its own, and the shared ones that it has connected or need not connect. */
export async function findPublished(
  { db, prepared }: Pick<Platform, 'db' | 'prepared'>,
  filter: PublishedFilter,
): Promise<Published[]> {
  const { accountId, tenantId, extensionKeys, implementationIds } = filter;
  const isFiltered = !!(extensionKeys ?? implementationIds);
  if (isFiltered && !extensionKeys?.length && !implementationIds?.length) return [];
  const rows = await readUsable(prepared, [
    accountId,
    tenantId,
    isFiltered,
    extensionKeys ?? [],
    implementationIds ?? [],
  ]);
  const found = rows.map(async (row) => {
    const isUsable =
      row.tenantId !== null || tenantId === null || statusOf(await configure(db, row, tenantId)).ready;
    return isUsable ? [await toPublished(db, row)] : [];
  });
  return (await Promise.all(found)).flat();
}

/** Whoever owns them, and whether or not they are enabled. */
export async function findAnyPublished(
  { db }: Pick<Platform, 'db'>,
  accountId: string,
  ids: string[],
): Promise<Published[]> {
  if (ids.length === 0) return [];
  const rows = await selectPublished(db, accountId, null).where('i.id', 'in', ids).execute();
  return Promise.all(rows.map((row) => toPublished(db, row)));
}
