import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Resource } from '../../../sdk/contracts/artifact.ts';
import type { ExecutionResult } from '../../../sdk/contracts/execution.ts';
import { parseJson, type Json } from '../../../sdk/contracts/json.ts';
import {
  createTestInput,
  validateTestInput,
  type TestInputCheck,
} from '../../../sdk/contracts/test-input.ts';
import { useBuilder } from '../context.ts';
import { testProgress, type OpenTool } from '../detail/open-tool.ts';
import type { Progress } from '../parts/mark.tsx';

const CHECK_MS = 2000;

/** What has been entered for one tool. In JSON mode, `text` is what counts. */
export interface Entry {
  value: Json | undefined;
  text?: string;
}

export interface Tests {
  entryOf(resource: Resource): Entry;
  setEntry(resource: Resource, entry: Entry): void;
  /** Of the draft as it is now. */
  resultOf(resource: Resource): ExecutionResult | undefined;
  progressOf(resource: Resource): Progress;
  /** It leaves reading the draft again to the caller, who may run many. */
  run(resource: Resource, preview?: boolean): Promise<void>;
  delegatedToken: string;
  setDelegatedToken(token: string): void;
}

export function checkEntry(resource: Resource, { value, text }: Entry): TestInputCheck & { input?: Json } {
  let input: Json;
  try {
    // Tenon, too, takes no input for an empty object.
    input = text === undefined ? (value === undefined ? {} : value) : parseJson(text);
  } catch (error) {
    return {
      valid: false,
      issues: [{ path: '', code: 'syntax', message: `This is not valid JSON. ${(error as Error).message}` }],
    };
  }
  return { input, ...validateTestInput(resource, input) };
}

/** Inputs and results stay in memory only, since they may hold business data. */
export function useTests({ draft, target, refresh }: OpenTool): Tests {
  const { call } = useBuilder();
  const [entries, setEntries] = useState(new Map<string, Entry>());
  const [results, setResults] = useState(new Map<string, ExecutionResult | 'running' | undefined>());
  const [delegatedToken, setDelegatedToken] = useState('');
  const suggested = useMemo(
    () => new Map(draft.resources.map((resource) => [resource.key, { value: createTestInput(resource) }])),
    [draft.revision],
  );
  const entryOf = ({ key }: Resource): Entry => entries.get(key) ?? suggested.get(key)!;
  const slotOf = ({ key }: Resource): string => `${draft.revision} ${key}`;
  // The draft that was known when each result came. Until a later one is read, the result is the newer news.
  const known = useRef({ draft, at: new Map<string, unknown>() }).current;
  known.draft = draft;

  // A test that was started before a reload, or somewhere else.
  const isWaiting = draft.tests.some(({ status }) => status === 'running');
  useEffect(() => {
    const timer = isWaiting ? setInterval(() => refresh().catch(() => {}), CHECK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isWaiting]);

  return {
    entryOf,
    delegatedToken,
    setDelegatedToken,
    setEntry: ({ key }, entry) => setEntries((last) => new Map(last).set(key, entry)),
    resultOf(resource) {
      const result = results.get(slotOf(resource));
      return result === 'running' ? undefined : result;
    },
    progressOf(resource) {
      const result = results.get(slotOf(resource));
      if (result === 'running') return result;
      if (!result || known.at.get(resource.key) !== draft) return testProgress(draft, resource.key);
      return result.ok ? (result.preview ? 'previewed' : 'passed') : 'failed';
    },
    async run(resource, preview) {
      const { input } = checkEntry(resource, entryOf(resource));
      let result: ExecutionResult | undefined;
      setResults((last) => new Map(last).set(slotOf(resource), 'running'));
      try {
        result = await call(
          'test',
          { ...target, resource: resource.key, input, preview },
          undefined,
          delegatedToken.trim() || undefined,
        );
        known.at.set(resource.key, known.draft);
      } finally {
        setResults((last) => new Map(last).set(slotOf(resource), result));
      }
    },
  };
}
