import { LRUCache } from 'lru-cache';
import type { Database } from '../../infra/database/database.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';

/** Polling a turn, or paging through a transcript, is one read. */
const recorded = new LRUCache<string, true>({ max: 10_000, ttl: 60_000 });

/** Records that a key reads a conversation. Users read only their own, which is not recorded. */
export async function auditRead(
  db: Database,
  caller: Caller,
  { conversationId, tenantId }: { conversationId: string; tenantId: string },
): Promise<void> {
  const read = `${caller.id} ${conversationId}`;
  if (caller.kind === 'user-token' || recorded.has(read)) return;
  await audit(db, caller, { action: 'conversation.read', subjectId: conversationId, tenantId });
  recorded.set(read, true);
}
