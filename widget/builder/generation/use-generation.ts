import { useEffect, useState } from 'preact/hooks';
import type { TenonError } from '../../../sdk/contracts/error.ts';
import type { GenerationTurn } from '../../../sdk/contracts/generation.ts';
import type { SessionState } from '../../../sdk/contracts/operations/authoring.ts';
import { useQuery } from '../../ui/async.ts';
import { useBuilder, type ScopedCall } from '../context.ts';

const RECONNECT_MS = 2000;

export interface Generation {
  session?: SessionState;
  /** The turn that is running. */
  turn?: GenerationTurn;
  /** Why the running turn cannot be followed. */
  error?: Error;
  retry(): void;
  ask(message: string, documentation: string[]): Promise<void>;
  fix(resource: string): Promise<void>;
  cancel(): Promise<void>;
  startOver(): void;
}

/** A browser may refuse storage. A reload then starts a new conversation, and nothing else is lost. */
function withStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** A turn goes on through a restart of Tenon, so the wait does too. */
async function follow(
  call: ScopedCall,
  session: SessionState,
  signal: AbortSignal,
  onTurn: (turn: GenerationTurn) => void,
): Promise<SessionState> {
  const sessionId = session.id;
  for (let turn = session.turn!; ;) {
    try {
      if (turn.status !== 'running') return await call('authoring/resume', { sessionId }, signal);
      turn = await call(
        'authoring/progress',
        { sessionId, turnId: turn.id, after: turn.progress.length },
        signal,
      );
      onTurn(turn);
    } catch (error) {
      if (!['UNAVAILABLE', 'REQUEST_INTERRUPTED'].includes((error as TenonError).code)) throw error;
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}

/** The conversation about one implementation, or about a new one. It is found again after a reload. */
export function useGeneration(
  implementationId: string | undefined,
  onDraft: (implementationId: string) => unknown,
): Generation {
  const { call, storageKey, provider } = useBuilder();
  const [session, setSession] = useState<SessionState>();
  const [latest, setLatest] = useState<GenerationTurn>();
  const keyOf = (id = 'new'): string => `${storageKey}.${id}`;
  const forget = (): void => withStorage((storage) => storage.removeItem(keyOf(implementationId)));

  /** Keeps a conversation under the implementation that it made. */
  function file({ id, implementationId: made }: SessionState): void {
    forget();
    withStorage((storage) => storage.setItem(keyOf(made!), id));
  }

  function settle(state: SessionState): unknown {
    setSession(state);
    if (!state.implementationId || state.turn?.status === 'running') return;
    file(state);
    return onDraft(state.implementationId);
  }

  /** A new tool that was finished while the person was away is in the list, and this form is free for the next. */
  function resume(state: SessionState): void {
    if (implementationId || !state.implementationId) setSession(state);
    else file(state);
  }

  useEffect(() => {
    const sessionId =
      provider.configured && withStorage((storage) => storage.getItem(keyOf(implementationId)));
    if (!sessionId) return;
    const left = new AbortController();
    // A conversation that is gone, or is another tenant's, leaves the form empty.
    call('authoring/resume', { sessionId }, left.signal).then(resume, () => {});
    return () => left.abort();
  }, []);

  const running = session?.turn?.status === 'running' ? session.turn : undefined;
  const following = useQuery(
    async (signal) => running && settle(await follow(call, session!, signal, setLatest)),
    [running?.id],
  );

  async function open(): Promise<{ sessionId: string; background: true }> {
    const opened = session ?? (await call('authoring/create', { implementationId }));
    withStorage((storage) => storage.setItem(keyOf(implementationId), opened.id));
    setSession(opened);
    return { sessionId: opened.id, background: true };
  }

  return {
    session,
    turn: running && (latest?.id === running.id ? latest : running),
    error: following.error,
    retry: following.reload,
    ask: async (message, documentation) =>
      void (await settle(
        await call('authoring/prompt', {
          ...(await open()),
          message,
          documentation: documentation.length > 0 ? documentation : undefined,
        }),
      )),
    fix: async (resource) =>
      void (await settle(await call('authoring/fix', { ...(await open()), resource }))),
    cancel: async () => void (await call('authoring/cancel', { sessionId: session!.id })),
    startOver() {
      forget();
      setSession(undefined);
    },
  };
}
