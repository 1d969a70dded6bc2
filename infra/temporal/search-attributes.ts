import type { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import { searchAttributeNames } from './outbox.ts';

const KEYWORD = 2;

/** Adds Tenon's search attributes to the namespace. Temporal Cloud allows that only through its own tools. */
export async function registerSearchAttributes(client: Client, log: Logger): Promise<void> {
  const { namespace } = client.options;
  const { operatorService } = client.connection;
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    const missing = searchAttributeNames.filter((name) => !(name in customAttributes));
    if (missing.length === 0) return;
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    await operatorService.addSearchAttributes({ namespace, searchAttributes });
  } catch (error) {
    log.warn({ error }, `workflows need these Keyword search attributes: ${searchAttributeNames.join(', ')}`);
  }
}
