import type { FrozenTurn } from '../../../sdk/agent-client.ts';

/** What survives a reload of the tab. The transcript comes from Tenon, and no token is ever kept. */
export interface Saved {
  scope?: string;
  isOpen?: boolean;
  conversationId?: string;
  /** A turn that Tenon has not acknowledged. It is sent again exactly as it was. */
  request?: FrozenTurn;
}

export function readSaved(key: string): Saved {
  try {
    return JSON.parse(sessionStorage.getItem(key)!) ?? {};
  } catch {
    return {};
  }
}

export function writeSaved(key: string, saved: Saved): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(saved));
  } catch {
    // Storage is blocked, or the turn's images exceed its quota. The chat works without it.
    if (saved.request) writeSaved(key, { ...saved, request: undefined });
  }
}
