import { preparedIn, type Database } from '../../infra/database/database.ts';
import type { WebhookData, WebhookType } from '../../sdk/contracts/webhook.ts';

/** The five arguments of the SQL function `emit_webhook`. */
export function eventValues<Type extends WebhookType>(
  accountId: string,
  type: Type,
  data: WebhookData[Type],
): (string | null)[] {
  return [accountId, data.tenantId, 'userHash' in data ? data.userHash : null, type, JSON.stringify(data)];
}

/** Queues an event for each endpoint that wants it, in the transaction of the change that it tells of. */
export async function emit<Type extends WebhookType>(
  transaction: Database,
  accountId: string,
  type: Type,
  data: WebhookData[Type],
): Promise<void> {
  await preparedIn(transaction)(
    'select emit_webhook($1, $2, $3, $4, $5)',
    eventValues(accountId, type, data),
  );
}
