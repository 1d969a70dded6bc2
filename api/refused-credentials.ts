import type { IncomingMessage } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { sha256 } from '../infra/ids.ts';
import { TenonError } from '../sdk/contracts/error.ts';

/** Refusals in one second, for one credential from one address, and for all of an address's together. */
export const refusalLimits = { credential: 200, address: 400 } as const;

const WINDOW_MS = 1000;

const refusals = new LRUCache<string, number>({ max: 10_000, ttl: WINDOW_MS, noUpdateTTL: true });

function count(key: string): number {
  const total = (refusals.get(key) ?? 0) + 1;
  refusals.set(key, total);
  return total;
}

/** For a member's request, the cookie is the proof. */
function credentialOf({ socket, headers }: IncomingMessage): string {
  return `${socket.remoteAddress} ${sha256(`${headers.authorization}\n${headers.cookie}`)}`;
}

/**
 * Limits requests with a bad credential or none. Many callers can share an address, so nothing is refused for
 * its address: a good credential is never held up, and a stale one still gets the 401 that makes a client renew it.
 */
export async function limitRefusals<Verified>(
  request: IncomingMessage,
  verify: () => Promise<Verified>,
): Promise<Verified> {
  const address = String(request.socket.remoteAddress);
  if (refusals.get(address) && (refusals.get(credentialOf(request)) ?? 0) >= refusalLimits.credential) {
    const message = `This credential was refused ${refusalLimits.credential} times in a second. Send a valid one.`;
    throw new TenonError('RATE_LIMITED', message, { retryAfter: 1 });
  }
  try {
    return await verify();
  } catch (error) {
    if (error instanceof TenonError && error.code === 'UNAUTHORIZED') {
      count(credentialOf(request));
      if (count(address) > refusalLimits.address) await setTimeout(WINDOW_MS);
    }
    throw error;
  }
}
