import { listDeliveries, redeliver, sendTestEvent } from '../../activities/webhooks/deliveries.ts';
import {
  createEndpoint,
  deleteEndpoint,
  listEndpoints,
  rotateSecret,
  updateEndpoint,
} from '../../activities/webhooks/endpoints.ts';
import type { webhookOperations } from '../../sdk/contracts/operations/webhooks.ts';
import type { Handlers } from '../handlers.ts';

export const webhookHandlers: Handlers<typeof webhookOperations> = {
  'webhooks/create': createEndpoint,
  'webhooks/update': updateEndpoint,
  'webhooks/list': listEndpoints,
  'webhooks/delete': deleteEndpoint,
  'webhooks/rotate-secret': rotateSecret,
  'webhooks/test': sendTestEvent,
  'webhooks/deliveries': listDeliveries,
  'webhooks/redeliver': redeliver,
};
