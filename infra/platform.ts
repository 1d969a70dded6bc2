import type { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import type { Settings } from './config.ts';
import type { Confinement } from './confinement.ts';
import type { Database, Prepared } from './database/database.ts';
import type { Notifications } from './database/notifications.ts';

/** What every subject may rely on. */
export interface Platform {
  settings: Settings;
  log: Logger;
  db: Database;
  prepared: Prepared;
  notifications: Notifications;
  temporal: Client;
  confinement: Confinement;
}
