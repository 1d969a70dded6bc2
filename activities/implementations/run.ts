import { LRUCache } from 'lru-cache';
import { sharedRead } from '../../infra/database/rounds.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Constraints } from '../../sdk/contracts/extension.ts';
import { JsonText, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { sendOnce, type Work } from '../calls/send-once.ts';
import { execute, type ExecutorServices } from '../executor/execute.ts';
import type { Connection, RunContext } from '../gateway/session-types.ts';
import { findResource } from './artifacts.ts';
import { notFound } from './find.ts';
import { configure, type PublishedRow } from './published.ts';
import { toEnding, toResult, type ResultText } from './record.ts';
import { toConnection } from './setup-state.ts';

export interface RunRequest extends Pick<
  RunContext,
  'userHash' | 'delegatedToken' | 'sideEffectFree' | 'signal'
> {
  accountId: string;
  /** Null runs a shared implementation that needs no connection. */
  tenantId: string | null;
  extensionKey?: string;
  implementationId: string;
  resource?: string;
  /** Refuses the run unless this is the current version. */
  version?: number;
  input: JsonText;
  mode: 'run' | 'agent';
  idempotencyKey?: string;
  parentId?: string;
}

type RunnableRow = Omit<PublishedRow, 'version' | 'releases' | 'connectionRevision'> & {
  version: number | null;
  constraints: string;
  isNewTenant: boolean;
};

const readRunnable = sharedRead<RunnableRow>(`
  select i.id, i.account_id as "accountId", i.tenant_id as "tenantId", i.extension_key as "extensionKey",
    i.disabled, i.version, v.artifact_id as "artifactId", v.setup, c.setup as "connectionSetup", e.constraints,
    i.tenant_id is null and not exists (select from tenants where account_id = $2 and id = $3) as "isNewTenant"
  from implementations i
  join extensions e on e.account_id = i.account_id and e.key = i.extension_key
  left join versions v on v.implementation_id = i.id and v.version = i.version
  left join connections c on c.implementation_id = i.id and c.tenant_id = $3
  where i.id = $1 and i.account_id = $2 and (i.tenant_id = $3 or i.tenant_id is null and i.version is not null)`);

// An entry is used only while the row that it was made from is unchanged, so it is never stale.
const connections = new LRUCache<string, { row: RunnableRow; connection: Connection }>({
  max: 5000,
  ttl: 300_000,
});

async function connect(
  services: ExecutorServices,
  row: RunnableRow,
  tenantId: string | null,
): Promise<Connection> {
  const key = `${row.artifactId} ${tenantId ?? ''}`;
  const cached = connections.get(key);
  if (cached?.row.setup === row.setup && cached.row.connectionSetup === row.connectionSetup)
    return cached.connection;
  const connection = await toConnection(services.vault, await configure(services.db, row, tenantId));
  connections.set(key, { row, connection });
  return connection;
}

export interface Runnable {
  version: number;
  programId: string;
  connection: Connection;
  constraints: Constraints;
}

type RunTarget = Pick<RunRequest, 'accountId' | 'tenantId' | 'extensionKey' | 'implementationId' | 'version'>;

/** The current version with this tenant's values. It asks the database every time, once. */
export async function findRunnable(services: ExecutorServices, target: RunTarget): Promise<Runnable> {
  const { accountId, tenantId, extensionKey, implementationId } = target;
  const [row] = await readRunnable(services.prepared, [implementationId, accountId, tenantId]);
  if (!row || (extensionKey && extensionKey !== row.extensionKey)) throw notFound();
  const { version, disabled, artifactId } = row;
  if (version === null)
    throw new TenonError('NOT_PUBLISHED', 'This implementation has no published version.');
  if (disabled) throw new TenonError('IMPLEMENTATION_DISABLED', 'This implementation is disabled.');
  if (target.version !== undefined && target.version !== version) {
    throw new TenonError(
      'VERSION_CONFLICT',
      `The current version is ${version}, not ${target.version}. Read its tools again before you call one.`,
    );
  }
  const connection = await connect(services, row, tenantId);
  if (row.isNewTenant) await ensureTenant(services.db, accountId, tenantId);
  return { version, programId: artifactId, connection, constraints: parseJson<Constraints>(row.constraints) };
}

/** A missing input is an empty object. */
export function toInputText(input: unknown): JsonText {
  const text = stringifyJson(input === undefined ? {} : input);
  if (Buffer.byteLength(text) <= limits.inputBytes) return new JsonText(text);
  throw new TenonError('LIMIT_EXCEEDED', `A run's input may be ${formatBytes(limits.inputBytes)} at most.`);
}

/** A repeat with the same key gets the first result, even if the implementation has changed since. */
export async function runPublished(services: ExecutorServices, request: RunRequest): Promise<ResultText> {
  const { accountId, tenantId, userHash, mode, parentId, idempotencyKey, input } = request;
  const { delegatedToken, sideEffectFree, signal } = request;
  const work: Work = async ({ identify, beforeWrite }) => {
    const { version, programId, connection, constraints } = await findRunnable(services, request);
    const resource = findResource(connection.artifact, request.resource);
    identify({ tool: resource.key, version });
    const context = { userHash, delegatedToken, sideEffectFree, signal, beforeWrite };
    return toEnding(() =>
      execute(services, { programId, connection, resource, input, constraints, ...context }),
    );
  };
  const call = {
    accountId,
    tenantId,
    userHash,
    mode,
    parentId,
    idempotencyKey,
    subjectId: request.implementationId,
    tool: request.resource,
    input: input.text,
  };
  return toResult(call, await sendOnce(services, call, work, signal));
}
