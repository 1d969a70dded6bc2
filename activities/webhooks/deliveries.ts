import type { Selectable } from 'kysely';
import type { Tables } from '../../infra/database/database.ts';
import { toPage } from '../../infra/database/page.ts';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { WebhookDelivery } from '../../sdk/contracts/operations/webhooks.ts';
import type { Caller } from '../accounts/caller.ts';
import { noSuchEndpoint } from './endpoints.ts';

type Row = Selectable<Tables['webhookDeliveries']>;
type Message = Pick<Row, 'endpointId' | 'eventId' | 'type' | 'data'> & Partial<Row>;

export function toEvent({
  type,
  occurredAt,
  data,
}: Pick<Row, 'type' | 'occurredAt' | 'data'>): WebhookDelivery['event'] {
  return { type, timestamp: occurredAt.toISOString(), data: JSON.parse(data) };
}

function toDelivery(row: Row): WebhookDelivery {
  const { id, endpointId, eventId, status, attempts, dueAt } = row;
  return {
    id,
    endpointId,
    eventId,
    event: toEvent(row),
    status,
    attempts,
    nextAttemptAt: dueAt?.toISOString() ?? null,
  };
}

export async function listDeliveries(
  { db }: Platform,
  caller: Caller,
  { endpointId, tenantId, status, cursor, limit }: Input<'webhooks/deliveries'>,
): Promise<Output<'webhooks/deliveries'>> {
  const rows = await db
    .selectFrom('webhookDeliveries')
    .selectAll()
    .where(({ and }) => and({ accountId: caller.accountId, endpointId, tenantId, status }))
    .$if(!!cursor, (query) => query.where('id', '<', cursor!))
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();
  return toPage(rows, limit, toDelivery);
}

/** Inserting a delivery orders its workflow, by a trigger. */
function queue({ db }: Platform, { accountId }: Caller, message: Message): Promise<WebhookDelivery> {
  return db.transaction().execute(async (transaction) => {
    const { enabled } = await transaction
      .selectFrom('webhookEndpoints')
      .select('enabled')
      .where('id', '=', message.endpointId)
      .where('accountId', '=', accountId)
      .forKeyShare()
      .executeTakeFirstOrThrow(noSuchEndpoint);
    if (!enabled) throw new TenonError('CONFLICT', 'This endpoint is turned off. Enable it first.');
    const insert = transaction.insertInto('webhookDeliveries').values({ ...message, accountId });
    return toDelivery(await insert.returningAll().executeTakeFirstOrThrow());
  });
}

export function sendTestEvent(
  platform: Platform,
  caller: Caller,
  { id }: Input<'webhooks/test'>,
): Promise<WebhookDelivery> {
  const data = JSON.stringify({ endpointId: id });
  return queue(platform, caller, { endpointId: id, eventId: newId('evt'), type: 'webhook.test', data });
}

export async function redeliver(
  platform: Platform,
  caller: Caller,
  { id }: Input<'webhooks/redeliver'>,
): Promise<WebhookDelivery> {
  const message = await platform.db
    .selectFrom('webhookDeliveries')
    .select(['endpointId', 'tenantId', 'userHash', 'eventId', 'type', 'data', 'occurredAt'])
    .where('id', '=', id)
    .where('accountId', '=', caller.accountId)
    .executeTakeFirstOrThrow(() => new TenonError('NOT_FOUND', 'There is no such delivery.'));
  return queue(platform, caller, message);
}
