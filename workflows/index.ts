// Every workflow. Its exported name is its type in Temporal.
export { publishDraft, setupLink, testDraft } from './drafts.ts';
export { generationTurn } from './generation.ts';
export { responseTurn } from './response-turn.ts';
export { applicationCall } from './application-call.ts';
export { webhookDelivery } from './webhook-delivery.ts';
export { retention } from './retention.ts';
