import { TenonError } from '../contracts/error.ts';
import {
  isControls,
  type Controls,
  type HostSearchCommand,
  type HostSearchContext,
} from '../contracts/turn-context.ts';
import type { Awaitable } from './options.ts';
import { readHost } from './read-host.ts';
import { randomKey } from '../random-key.ts';

const CAPTURE_MS = 120_000;

/** A counter will do. */
type Revision = string | number;

export interface HostSearchOptions {
  /** The `hostSearch.target` of the agent's action. */
  target: string;
  /** Exactly the controls that the action maps. */
  controls: readonly string[];
  /** A value never used before, after each change of route, filter or session. Undefined away from the search view. */
  getRevision(): Awaitable<Revision | undefined>;
  /** The revision and every control, from one read of your store. With it, the agent starts from the page's filters. */
  getSnapshot?(): Awaitable<{ revision: Revision; controls: Controls } | undefined>;
  /** Compares the revision, replaces every control and returns true, all synchronously. Null clears a control. */
  apply(controls: Controls, context: { expectedRevision: Revision }): boolean;
}

export interface HostSearchBinding {
  /** The `hostSearchContext` of one turn. Undefined away from the search view. Throws if the snapshot cannot be read. */
  capture(): Promise<HostSearchContext | undefined>;
  /** Hands a response's `host_search` to the page, if every guard passes. Resolves with whether it was accepted. */
  apply(command: HostSearchCommand | null | undefined): Promise<boolean>;
}

interface Capture {
  revision: Revision;
  principal: string | undefined;
  expiresAt: number;
}

/**
 * Connects a page's search controls to an agent's lookups.
 * Without `getPrincipal`, which names the current tenant and user, the revision must change whenever they do.
 */
export function createHostSearchBinding(
  options: HostSearchOptions,
  getPrincipal?: () => Awaitable<string | undefined>,
): HostSearchBinding {
  const { target } = options;
  const allowed = [...new Set(options.controls)];
  const captures = new Map<string, Capture>();

  const isExact = (controls: unknown): controls is Controls =>
    isControls(controls) &&
    Object.keys(controls).length === allowed.length &&
    allowed.every((name) => Object.hasOwn(controls, name));

  const readState = (): Promise<[string | undefined, Revision | undefined] | null> =>
    readHost(async () => {
      // The principal may take a request, so the revision is read after it.
      const principal = await getPrincipal?.();
      return [principal, await options.getRevision()];
    });

  async function readSnapshot(revision: Revision | undefined): Promise<HostSearchContext['snapshot']> {
    const snapshot = await readHost(() => options.getSnapshot!());
    if (!snapshot || snapshot.revision !== revision || !isExact(snapshot.controls)) {
      throw new TenonError(
        'INVALID_REQUEST',
        'getSnapshot must give the current revision and exactly the allowed controls.',
      );
    }
    return { revision: String(revision), controls: JSON.parse(JSON.stringify(snapshot.controls)) };
  }

  return {
    async capture() {
      const state = await readState();
      const [principal, revision] = state ?? [];
      const isOnView = !!revision || revision === 0;
      // A page that cannot be read may well have filters, so the turn must not run without them.
      const snapshot = options.getSnapshot && (isOnView || !state) ? await readSnapshot(revision) : undefined;
      if (!isOnView) return undefined;

      for (const [nonce, { expiresAt }] of captures) if (expiresAt < Date.now()) captures.delete(nonce);
      const nonce = randomKey();
      captures.set(nonce, { revision, principal, expiresAt: Date.now() + CAPTURE_MS });
      return { target, controls: [...allowed], revision: String(revision), nonce, snapshot };
    },

    async apply(command) {
      const capture = command && captures.get(command.nonce);
      if (!capture) return false;
      captures.delete(command.nonce);
      const { revision } = capture;
      if (
        command.target !== target ||
        command.expected_revision !== String(revision) ||
        !isExact(command.controls)
      )
        return false;

      const [principal, current] = (await readState()) ?? [];
      if (current !== revision || principal !== capture.principal || capture.expiresAt < Date.now())
        return false;
      try {
        return options.apply(command.controls, { expectedRevision: revision }) === true;
      } catch {
        return false;
      }
    },
  };
}
