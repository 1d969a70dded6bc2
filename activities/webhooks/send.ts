import { sql, type Selectable } from 'kysely';
import { Webhook } from 'standardwebhooks';
import type { Database, Tables } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import type { Sweep } from '../../infra/temporal/sweeper.ts';
import type { WebhookAttempt } from '../../sdk/contracts/operations/webhooks.ts';
import { audit } from '../accounts/audit.ts';
import { EgressError } from '../egress/error.ts';
import { toEvent } from './deliveries.ts';
import { secretBinding } from './endpoints.ts';
import type { WebhookServices } from './tables.ts';

const TIMEOUT_MS = 15_000;
const REPLY_BYTES = 65_536;
const GONE = 410;
const HOUR = 3600;

/** The seconds before each further attempt: ten attempts in all, over about three days. */
const DELAYS = [5, 300, 1800, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];

type Delivery = Selectable<Tables['webhookDeliveries']>;
type Endpoint = Selectable<Tables['webhookEndpoints']>;
type Reply = Omit<WebhookAttempt, 'at'> & { retryAfter?: string };

/** Seconds until the next attempt, or null after the last. Jitter spreads what failed together. */
export function delayAfter(attempt: number, retryAfter = ''): number | null {
  const usual = DELAYS[attempt];
  if (usual === undefined) return null;
  const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return Math.max(usual * (1 + Math.random() / 10), Math.min(asked || 0, 24 * HOUR));
}

async function sign(
  { vault }: WebhookServices,
  endpoint: Endpoint,
  eventId: string,
  body: string,
): Promise<Record<string, string>> {
  const now = new Date();
  const { id, secret, previousSecret, previousUntil } = endpoint;
  const signatures = [];
  for (const sealed of previousUntil && previousUntil > now ? [secret, previousSecret!] : [secret]) {
    signatures.push(new Webhook(await vault.open(sealed, secretBinding(id))).sign(eventId, now, body));
  }
  return {
    'webhook-id': eventId,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': signatures.join(' '),
  };
}

async function post(services: WebhookServices, endpoint: Endpoint, delivery: Delivery): Promise<Reply> {
  if (!endpoint.enabled) return { httpStatus: null, error: 'The endpoint is turned off.' };
  const body = JSON.stringify(toEvent(delivery));
  try {
    const { status, headers } = await services.egress.account.request({
      url: endpoint.url,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        ...(await sign(services, endpoint, delivery.eventId, body)),
      },
      body,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      maxBytes: REPLY_BYTES,
    });
    return { httpStatus: status, error: null, retryAfter: headers['retry-after'] };
  } catch (error) {
    if (!(error instanceof EgressError)) throw error;
    // Only the status counts, so a body that could not be read changes nothing.
    if (error.response) return { httpStatus: error.response.status, error: null };
    const timedOut = `No reply came within ${TIMEOUT_MS / 1000} seconds.`;
    return { httpStatus: null, error: error.reason === 'aborted' ? timedOut : error.message };
  }
}

/** 410 is how a receiver asks to be sent no more. */
function turnOff(db: Database, { id, accountId, url }: Endpoint): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    const { numUpdatedRows } = await transaction
      .updateTable('webhookEndpoints')
      .set({ enabled: false })
      .where(({ and }) => and({ id, url, enabled: true }))
      .executeTakeFirst();
    if (numUpdatedRows === 0n) return;
    const entry = { action: 'webhook.disabled', subjectId: id, details: { httpStatus: GONE } };
    await audit(transaction, { accountId, id, kind: 'webhook' }, entry);
  });
}

/** An activity: one attempt, counted from 0. Gives the milliseconds until the next, or null if there is none. */
export async function sendWebhook(
  services: WebhookServices,
  id: string,
  attempt: number,
): Promise<number | null> {
  const { db } = services;
  const delivery = await db
    .selectFrom('webhookDeliveries')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirst();
  if (!delivery?.dueAt) return null;
  if (delivery.attempts.length > attempt) return Math.max(1, delivery.dueAt.getTime() - Date.now());
  const endpoint = await db
    .selectFrom('webhookEndpoints')
    .selectAll()
    .where('id', '=', delivery.endpointId)
    .executeTakeFirst();
  if (!endpoint) return null;

  const at = new Date().toISOString();
  const { retryAfter, ...reply } = await post(services, endpoint, delivery);
  if (reply.httpStatus === GONE) await turnOff(db, endpoint);
  const isDelivered = reply.httpStatus !== null && reply.httpStatus < 300;
  const isLast = isDelivered || reply.httpStatus === GONE || !endpoint.enabled;
  const delay = isLast ? null : delayAfter(attempt, retryAfter);
  await db
    .updateTable('webhookDeliveries')
    .set({
      status: isDelivered ? 'delivered' : delay === null ? 'failed' : 'pending',
      attempts: sql`attempts || ${JSON.stringify({ at, ...reply })}::jsonb`,
      dueAt: sql`now() + make_interval(secs => ${delay})`,
    })
    .where('id', '=', id)
    .where('status', '=', 'pending')
    .where(sql<boolean>`jsonb_array_length(attempts) = ${attempt}`)
    .execute();
  return delay && Math.round(delay * 1000);
}

/** A delivery may wait for days, so only one that is overdue is looked into. */
export const webhookSweep: Sweep<Platform> = {
  async findOpen({ db }, before) {
    const overdue = db
      .selectFrom('webhookDeliveries')
      .select('id')
      .where('dueAt', '<', new Date(before.getTime() - TIMEOUT_MS));
    return (await overdue.orderBy('dueAt').limit(100).execute()).map(({ id }) => id);
  },
  async settle({ db }, id) {
    await db
      .updateTable('webhookDeliveries')
      .set({ status: 'failed', dueAt: null })
      .where('id', '=', id)
      .where('status', '=', 'pending')
      .execute();
  },
};
