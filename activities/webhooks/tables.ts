import type { Generated } from 'kysely';
import type { Platform } from '../../infra/platform.ts';
import type { WebhookAttempt, WebhookDelivery } from '../../sdk/contracts/operations/webhooks.ts';
import type { WebhookType } from '../../sdk/contracts/webhook.ts';
import type { Egress } from '../egress/egress.ts';
import type { Vault } from '../vault/vault.ts';

export type WebhookServices = Platform & { vault: Vault; egress: Egress };

declare module '../../infra/database/database.ts' {
  interface Tables {
    webhookEndpoints: {
      id: string;
      accountId: string;
      url: string;
      events: WebhookType[];
      enabled: boolean;
      secret: string;
      previousSecret: string | null;
      previousUntil: Date | null;
      createdAt: Generated<Date>;
    };
    webhookDeliveries: {
      id: Generated<string>;
      endpointId: string;
      accountId: string;
      tenantId: string | null;
      userHash: string | null;
      eventId: string;
      type: string;
      data: string;
      occurredAt: Generated<Date>;
      status: Generated<WebhookDelivery['status']>;
      attempts: Generated<WebhookAttempt[]>;
      dueAt: Generated<Date | null>;
    };
  }
}
