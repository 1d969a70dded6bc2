import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { TenonError } from './contracts/error.ts';
import type { WebhookEvent } from './contracts/webhook.ts';

/** Checks a webhook's signature and age, and gives its event. `body` is the request's text, exactly as it came. */
export function verifyWebhook(
  secret: string,
  body: string,
  headers: Headers | Record<string, string | string[] | undefined>,
): WebhookEvent {
  // Not `instanceof`: frameworks bring `Headers` classes of their own.
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const given = Object.fromEntries(entries.map(([name, value]) => [name, [value].flat().join(' ')]));
  try {
    return new Webhook(secret).verify(body, given) as WebhookEvent;
  } catch (error) {
    if (!(error instanceof WebhookVerificationError)) throw error;
    throw new TenonError('UNAUTHORIZED', `This webhook cannot be trusted: ${error.message}.`);
  }
}
