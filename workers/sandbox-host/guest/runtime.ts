import type { Effects, Ending, Exception } from '../../../activities/sandbox/protocol.ts';
import { parseJson } from '../../../sdk/contracts/json.ts';
import { limits } from '../../../sdk/contracts/limits.ts';
import type { NativeResult } from '../natives.ts';
import { installGlobals } from './globals.ts';
import { createHttp } from './http.ts';
import { detached, list } from './detached.ts';
import { createTimers } from './timers.ts';

/** The host copies the effects out after the microtasks that a step set off, so they include theirs. */
export type Step = (
  kind: 'start' | 'resolve' | 'reject' | 'timer',
  json?: string,
  detail?: string | number,
) => Effects;

/** Anything can be thrown. The texts are cut well past what the parent shows, so that it knows they were long. */
export function describeException(thrown: unknown, requestId: number | undefined): Exception {
  const text = (value: unknown): string => {
    const whole = `${value}`;
    const cut = whole.length > 20_000 ? whole.slice(0, 20_000) : whole;
    return typeof cut === 'string' && cut.length <= 20_000 ? cut : '';
  };
  try {
    const { name, message, stack } = Object(thrown) as Partial<Error>;
    const fallback = (): string => (typeof thrown === 'object' ? JSON.stringify(thrown) : String(thrown));
    return {
      name: text(name ?? 'Error'),
      message: text(message ?? fallback()),
      stack: typeof stack === 'string' ? text(stack) : undefined,
      requestId,
    };
  } catch {
    return { name: 'Error', message: 'The code threw a value that cannot be read.' };
  }
}

/** Sets a fresh context up for one run. Only bounded, primitive values ever get into its effects. */
export function installRuntime(callNative: (...call: unknown[]) => NativeResult): Step {
  const { stringify } = JSON;
  const noEffects = (): Effects => detached({ requests: list(), logs: list() });
  let effects = noEffects();
  let tool: { default?: unknown } | undefined;
  let call: { context: string; input: string | undefined } | undefined;
  let ended = false;

  const http = createHttp(() => effects, checkProgress, end);
  const timers = createTimers(checkProgress);
  installGlobals(() => effects, timers.globals, callNative);

  /** With no request and no timer to wait for, nothing can ever wake the code again. */
  function checkProgress(): void {
    if (ended) return;
    effects.wakeAt = timers.nextDue();
    const isWaiting = effects.wakeAt !== undefined || http.isWaiting();
    effects.ending = isWaiting ? undefined : { type: 'never-settles' };
  }

  function end(ending: Ending): void {
    if (!ended) effects.ending = ending;
    ended = true;
  }

  function fail(thrown: unknown): void {
    const chain = list<Exception>();
    try {
      for (let link = thrown; chain.length < 8; link = (link as Error).cause) {
        chain[chain.length] = describeException(link, http.requestOf(link));
        if ((link as Error | undefined)?.cause === undefined) break;
      }
    } finally {
      end({ type: 'threw', chain });
    }
  }

  function finish(output: unknown): void {
    try {
      const json: string = stringify(output) ?? 'null';
      end(json.length > limits.outputBytes ? { type: 'output-limit' } : { type: 'returned', json });
    } catch (error) {
      end({ type: 'not-json', message: describeException(error, undefined).message });
    }
  }

  async function callTool(): Promise<void> {
    if (!tool || !call) return;
    const { context, input } = call;
    call = undefined;
    try {
      const run = tool.default;
      if (typeof run !== 'function') return end({ type: 'no-function' });
      if (input === undefined) return finish(null);
      finish(await run(parseJson(input), { ...parseJson<object>(context), http: http.api }));
    } catch (error) {
      fail(error);
    }
  }

  Object.defineProperty(globalThis, 'tenonLoaded', {
    value(namespace: typeof tool) {
      tool = namespace;
      void callTool();
    },
  });

  return (kind, json, detail) => {
    // The module's top level runs just before `start`, and its effects go out with that step's.
    if (kind !== 'start') effects = noEffects();
    try {
      if (kind === 'start') {
        call = { context: json!, input: detail as string | undefined };
        void callTool();
      } else if (kind === 'timer') timers.runDue();
      else http.settle(detail as number, kind === 'resolve', json!);
    } catch (error) {
      fail(error);
    }
    checkProgress();
    return effects;
  };
}
