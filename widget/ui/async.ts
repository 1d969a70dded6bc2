import { useEffect, useState } from 'preact/hooks';

export interface Query<Data> {
  /** The last answer. It stays while the next one loads, so that a list does not flash. */
  data?: Data;
  error?: Error;
  loading: boolean;
  reload(): void;
}

/** Loads now, and again whenever one of `inputs` changes. An answer that was overtaken is dropped. */
export function useQuery<Data>(load: (signal: AbortSignal) => Promise<Data>, inputs: unknown[]): Query<Data> {
  const [state, setState] = useState<Omit<Query<Data>, 'reload'>>({ loading: true });
  const [round, setRound] = useState(0);
  useEffect(() => {
    const overtaken = new AbortController();
    setState(({ data }) => ({ data, loading: true }));
    load(overtaken.signal).then(
      (data) => overtaken.signal.aborted || setState({ data, loading: false }),
      (error: Error) => overtaken.signal.aborted || setState({ error, loading: false }),
    );
    return () => overtaken.abort();
  }, [...inputs, round]);
  return { ...state, reload: () => setRound((last) => last + 1) };
}

export interface Action<Args extends unknown[]> {
  /** Never rejects: a failure shows in `error`. */
  run(...args: Args): Promise<void>;
  busy: boolean;
  error?: Error;
}

export function useAction<Args extends unknown[]>(act: (...args: Args) => unknown): Action<Args> {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  async function run(...args: Args): Promise<void> {
    setState({ busy: true });
    try {
      await act(...args);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
  }
  return { ...state, run };
}
