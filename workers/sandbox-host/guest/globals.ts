import type { Effects } from '../../../activities/sandbox/protocol.ts';
import { limits } from '../../../sdk/contracts/limits.ts';
import type { Native, NativeResult } from '../natives.ts';
import { createConsole } from './console.ts';
import { createEncoding } from './encoding.ts';
import { createStructuredClone } from './structured-clone.ts';
import { createUrl } from './url.ts';

export function installGlobals(
  effects: () => Effects,
  timers: object,
  callNative: (...call: unknown[]) => NativeResult,
): void {
  const scope = globalThis as Record<string, unknown>;
  const { apply, construct, defineProperty } = Reflect;
  const { rawJSON } = JSON as JSON & { rawJSON(text: string): unknown };

  // These allocate outside the heap's limit, block a thread, or call back after their run has ended.
  delete scope.WebAssembly;
  delete scope.SharedArrayBuffer;
  delete scope.Atomics;
  delete scope.FinalizationRegistry;
  // A resizable buffer would not count as the isolate's memory either, so that option is dropped.
  scope.ArrayBuffer = ArrayBuffer.prototype.constructor = new Proxy(ArrayBuffer, {
    __proto__: null,
    construct: (target, args, newTarget) => construct(target, [args[0]], newTarget),
  } as ProxyHandler<ArrayBufferConstructor>);

  (BigInt.prototype as { toJSON?: unknown }).toJSON = function (this: bigint) {
    return rawJSON(`${this}`);
  };

  const native = ((...call: unknown[]) => {
    const data = call[1] as { length: number } | undefined;
    if (data && data.length > limits.outputBytes)
      throw new RangeError('At most 8 MiB can be converted at once.');
    const result: NativeResult = apply(callNative, undefined, call);
    if ('value' in result) return result.value;
    const Kind = result.name === 'TypeError' ? TypeError : result.name === 'RangeError' ? RangeError : Error;
    throw Object.assign(new Kind(result.message), { name: result.name });
  }) as Native;

  /** Builds a group of globals when code first looks at one of them. */
  function lazy(names: string[], create: () => object): void {
    let group: object | undefined;
    for (const name of names) {
      const set = (value: unknown): unknown => {
        defineProperty(scope, name, { value, writable: true, configurable: true });
        return value;
      };
      const get = (): unknown => set((group ??= create())[name as keyof object]);
      defineProperty(scope, name, { get, set, configurable: true });
    }
  }

  Object.assign(scope, timers);
  lazy(['console'], () => ({ console: createConsole(effects) }));
  lazy(['structuredClone'], () => ({ structuredClone: createStructuredClone() }));
  lazy(['URL', 'URLSearchParams'], () => createUrl(native));
  lazy(['TextEncoder', 'TextDecoder', 'atob', 'btoa', 'crypto'], () => createEncoding(native));
}
