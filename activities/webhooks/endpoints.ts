import { randomBytes } from 'node:crypto';
import { sql, type Selectable, type UpdateObject } from 'kysely';
import pg from 'pg';
import type { Database, Tables } from '../../infra/database/database.ts';
import { newId } from '../../infra/ids.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { WebhookEndpoint } from '../../sdk/contracts/operations/webhooks.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { Binding } from '../vault/vault.ts';
import type { WebhookServices } from './tables.ts';

const MAX_ENDPOINTS = 20;

type Row = Selectable<Tables['webhookEndpoints']>;

export function secretBinding(endpointId: string): Binding {
  return { owner: endpointId, field: 'webhook secret' };
}

export function noSuchEndpoint(): TenonError {
  return new TenonError('NOT_FOUND', 'There is no such webhook endpoint.');
}

function newSecret({ vault }: WebhookServices, id: string): { secret: string; sealed: string } {
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  return { secret, sealed: vault.seal(secret, secretBinding(id)) };
}

function toEndpoint({ id, url, events, enabled, createdAt }: Row): WebhookEndpoint {
  return { id, url, events, enabled, createdAt: createdAt.toISOString() };
}

function checkUrl({ egress }: WebhookServices, url: string): string {
  try {
    return egress.account.check(url).href;
  } catch (error) {
    throw new TenonError('INVALID_REQUEST', `url: ${(error as Error).message}`);
  }
}

function explainDuplicate(error: unknown): never {
  if (!(error instanceof pg.DatabaseError) || error.constraint !== 'one_endpoint_per_url') throw error;
  throw new TenonError('CONFLICT', 'Another endpoint already has this URL.');
}

/** Only the URL's origin is recorded, since its path or query may be a credential of the receiver's. */
function auditEndpoint(transaction: Database, caller: Caller, action: string, row: Row): Promise<void> {
  const details = { origin: new URL(row.url).origin, events: row.events, enabled: row.enabled };
  return audit(transaction, caller, { action, subjectId: row.id, details });
}

export async function createEndpoint(
  services: WebhookServices,
  caller: Caller,
  input: Input<'webhooks/create'>,
): Promise<Output<'webhooks/create'>> {
  const { accountId } = caller;
  const [id, url] = [newId('whe'), checkUrl(services, input.url)];
  const { secret, sealed } = newSecret(services, id);
  return services.db.transaction().execute(async (transaction) => {
    await transaction
      .selectFrom('accounts')
      .select('id')
      .where('id', '=', accountId)
      .forNoKeyUpdate()
      .execute();
    if ((await listEndpoints({ db: transaction }, caller)).length >= MAX_ENDPOINTS) {
      throw new TenonError('LIMIT_EXCEEDED', `An account has ${MAX_ENDPOINTS} webhook endpoints at most.`);
    }
    const row = await transaction
      .insertInto('webhookEndpoints')
      .values({ id, accountId, url, events: input.events, enabled: true, secret: sealed })
      .returningAll()
      .executeTakeFirstOrThrow()
      .catch(explainDuplicate);
    await auditEndpoint(transaction, caller, 'webhook.created', row);
    return { ...toEndpoint(row), secret };
  });
}

export async function listEndpoints({ db }: { db: Database }, caller: Caller): Promise<WebhookEndpoint[]> {
  const endpoints = db.selectFrom('webhookEndpoints').selectAll().where('accountId', '=', caller.accountId);
  return (await endpoints.orderBy('id').execute()).map(toEndpoint);
}

function change(
  { db }: WebhookServices,
  caller: Caller,
  action: string,
  values: UpdateObject<Tables, 'webhookEndpoints'> & { id: string },
): Promise<WebhookEndpoint> {
  return db.transaction().execute(async (transaction) => {
    const row = await transaction
      .updateTable('webhookEndpoints')
      .set(values)
      .where('id', '=', values.id)
      .where('accountId', '=', caller.accountId)
      .returningAll()
      .executeTakeFirstOrThrow(noSuchEndpoint)
      .catch(explainDuplicate);
    await auditEndpoint(transaction, caller, action, row);
    return toEndpoint(row);
  });
}

export async function updateEndpoint(
  services: WebhookServices,
  caller: Caller,
  input: Input<'webhooks/update'>,
): Promise<WebhookEndpoint> {
  return change(services, caller, 'webhook.updated', {
    ...input,
    url: input.url && checkUrl(services, input.url),
  });
}

export async function rotateSecret(
  services: WebhookServices,
  caller: Caller,
  { id, overlapSeconds }: Input<'webhooks/rotate-secret'>,
): Promise<Output<'webhooks/rotate-secret'>> {
  const { secret, sealed } = newSecret(services, id);
  const endpoint = await change(services, caller, 'webhook.secret-rotated', {
    id,
    secret: sealed,
    previousSecret: sql`secret`,
    previousUntil: sql`now() + make_interval(secs => ${overlapSeconds})`,
  });
  return { ...endpoint, secret };
}

export function deleteEndpoint(
  { db }: WebhookServices,
  caller: Caller,
  { id }: Input<'webhooks/delete'>,
): Promise<Output<'webhooks/delete'>> {
  return db.transaction().execute(async (transaction) => {
    const row = await transaction
      .deleteFrom('webhookEndpoints')
      .where('id', '=', id)
      .where('accountId', '=', caller.accountId)
      .returningAll()
      .executeTakeFirstOrThrow(noSuchEndpoint);
    await auditEndpoint(transaction, caller, 'webhook.deleted', row);
    return { ok: true };
  });
}
