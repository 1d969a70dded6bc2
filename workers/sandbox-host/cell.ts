import { availableParallelism } from 'node:os';
import ivm from 'isolated-vm';
import type { Effects, Reply } from '../../activities/sandbox/protocol.ts';
import type { Step } from './guest/runtime.ts';
import { guestSource } from './guest/source.ts';
import { callNative } from './natives.ts';

const ENTRY = `import * as tool from 'tool'; tenonLoaded(tool);`;
const COPY_RESULT = { result: { copy: true } } as const;

/** Above this, compiling would hold up the host's own thread. */
const LARGE_CODE = 100_000;

/** Taken from the first isolate, before any tool's code was in it. */
let guestCache: ivm.ExternalCopy<ArrayBuffer> | undefined;

export class ImportRefused extends Error {}

/** A fresh context with the tool's module linked, in which none of the tool's code has run. */
interface Realm {
  entry: ivm.Module;
  step: ivm.Reference<Step>;
  handles: { release(): void }[];
}

let spareCores = availableParallelism() - 1;

/** The costliest part of a run. It goes to another thread only while there is a core for one. */
async function createContext(isolate: ivm.Isolate): Promise<ivm.Context> {
  if (spareCores === 0) return isolate.createContextSync();
  spareCores--;
  return isolate.createContext().finally(() => spareCores++);
}

/** One isolate. It serves one program, one run at a time, each in a context of its own. */
export class Cell {
  readonly program: string;
  readonly code: string;
  readonly memoryMb: number;
  readonly isolate: ivm.Isolate;
  /** Time that the host's own thread has spent on this isolate's behalf. */
  nativeMs = 0;
  runs = 0;
  /** Called when V8 has lost control of the isolate, whose thread then never comes back. */
  onWrecked: (() => void) | undefined;
  readonly #guest: ivm.Script;
  readonly #native = new ivm.Callback((...call: Parameters<typeof callNative>) => {
    const before = process.threadCpuUsage();
    const result = callNative(...call);
    const { user, system } = process.threadCpuUsage(before);
    this.nativeMs += (user + system) / 1000;
    return result;
  });
  #realm: Realm | undefined;
  #preparing: Promise<void> | undefined;

  constructor(program: string, code: string, memoryMb: number) {
    this.program = program;
    this.code = code;
    this.memoryMb = memoryMb;
    this.isolate = new ivm.Isolate({
      memoryLimit: memoryMb,
      // Code may start two requests and await them in turn; the second may fail first.
      onUnhandledRejection() {},
      onCatastrophicError: () => this.onWrecked?.(),
    });
    const options = { filename: 'tenon:runtime', cachedData: guestCache, produceCachedData: !guestCache };
    this.#guest = this.isolate.compileScriptSync(guestSource, options);
    guestCache ??= (this.#guest as ivm.CachedDataResult).cachedData;
  }

  /** Makes the context for the next run, unless there is one. Rejects for code that does not compile or link. */
  prepare(): Promise<void> {
    return (this.#preparing ??= this.#createRealm());
  }

  /** Runs the module's top level. Rejects with what that throws, which may be in a later step. */
  load(): Promise<unknown> {
    return this.#realm!.entry.evaluate({ promise: true });
  }

  start(context: string, input: string | undefined): Promise<Effects> {
    return this.#realm!.step.apply(undefined, ['start', context, input], COPY_RESULT);
  }

  resume(reply: Reply | undefined): Promise<Effects> {
    const kind = reply ? (reply.ok ? 'resolve' : 'reject') : 'timer';
    return this.#realm!.step.apply(undefined, [kind, reply?.json, reply?.id], COPY_RESULT);
  }

  /** Lets go of the context that a run has used. */
  clear(): void {
    for (const handle of this.#realm!.handles) handle.release();
    this.#realm = this.#preparing = this.onWrecked = undefined;
    this.runs++;
  }

  dispose(): void {
    if (!this.isolate.isDisposed) this.isolate.dispose();
  }

  async #createRealm(): Promise<void> {
    const { isolate, code } = this;
    const origin = { filename: 'tool.js' };
    const tool =
      code.length > LARGE_CODE
        ? await isolate.compileModule(code, origin)
        : isolate.compileModuleSync(code, origin);
    const [specifier] = tool.dependencySpecifiers;
    if (specifier !== undefined) throw new ImportRefused(specifier);
    const context = await createContext(isolate);
    const install = this.#guest.runSync(context, { reference: true });
    const step = install.applySync(undefined, [this.#native], { result: { reference: true } });
    const entry = isolate.compileModuleSync(ENTRY, { filename: 'tenon:entry' });
    entry.instantiateSync(context, () => tool);
    this.#realm = {
      entry,
      step: step as ivm.Reference<Step>,
      handles: [tool, entry, install, step, context],
    };
  }
}
