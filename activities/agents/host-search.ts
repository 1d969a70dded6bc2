import type { Action } from '../../sdk/contracts/agent.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import {
  isControls,
  type HostSearchCommand,
  type HostSearchContext,
} from '../../sdk/contracts/turn-context.ts';
import type { Vault } from '../vault/vault.ts';
import { nameOf } from './definitions.ts';
import { fieldOf } from './fields.ts';
import { isCleared } from './sticky-inputs.ts';
import type { Inputs, Lookup, Memory } from './types.ts';

const isSameSet = (left: string[], right: string[]): boolean =>
  left.length === right.length && new Set(left).symmetricDifference(new Set(right)).size === 0;

const refuse = (fault: string): TenonError =>
  new TenonError('INVALID_REQUEST', `host_search_context: ${fault}.`);

/** The actions that take this snapshot. One that would lose a filter is refused. */
function actionsFor(
  actions: Action[],
  { target, controls, revision, snapshot }: HostSearchContext,
): Action[] {
  if (snapshot!.revision !== revision) throw refuse("the snapshot's revision is not the context's");
  if (!isSameSet(Object.keys(snapshot!.controls), controls)) {
    throw refuse('the snapshot must have exactly the listed controls');
  }
  const controlsOf = (action: Action): string[] => action.hostSearch!.controls.map(({ control }) => control);
  const targeting = actions.filter((action) => action.hostSearch?.target === target);
  const matching = targeting.filter((action) => isSameSet(controlsOf(action), controls));
  if (targeting[0] && matching.length === 0) {
    throw refuse(`the reviewed controls of "${target}" are ${controlsOf(targeting[0]).join(', ')}`);
  }
  return matching;
}

/**
 * Takes in the host's snapshot. A control that changed since the last one replaces its sticky input. One that did
 * not leaves it alone, since the conversation may have refined it since.
 */
export function reconcile(
  vault: Vault,
  actions: Action[],
  memory: Memory,
  context: HostSearchContext,
): Memory {
  if (!context.snapshot) return memory;
  const next = structuredClone(memory);
  for (const action of actionsFor(actions, context)) {
    const name = nameOf(action);
    const sticky = new Map(Object.entries(memory.sticky[name] ?? {}));
    const baseline: Inputs = {};
    const hashes: Record<string, string> = {};
    for (const { input, control } of action.hostSearch!.controls) {
      const value = isCleared(context.snapshot.controls[control])
        ? null
        : context.snapshot.controls[control]!;
      hashes[control] = vault.digest('host search', JSON.stringify([context.target, input, value]));
      if (!action.stickyInputs?.includes(input)) baseline[input] = value;
      else if (hashes[control] !== memory.hostHashes[name]?.[control]) sticky.set(input, value);
    }
    next.sticky[name] = Object.fromEntries([...sticky].filter(([, value]) => value !== null));
    next.turn.baseline[name] = baseline;
    next.hostHashes[name] = hashes;
  }
  return next;
}

/** Every mapped control, from the input that a lookup really ran with. */
export function controlsFrom({ hostSearch }: Action, input: unknown): Lookup['hostSearch'] {
  if (!hostSearch) return undefined;
  const controls = Object.fromEntries(
    hostSearch.controls.map((mapping) => [mapping.control, fieldOf(input, mapping.input) ?? null]),
  );
  return isControls(controls) ? { target: hostSearch.target, controls } : undefined;
}

export function toCommand(
  context: HostSearchContext | undefined,
  lookups: Lookup[],
): HostSearchCommand | undefined {
  if (!context) return undefined;
  const { target, nonce, revision } = context;
  const controls = lookups.findLast(({ hostSearch }) => hostSearch?.target === target)?.hostSearch!.controls;
  if (!controls || !isSameSet(Object.keys(controls), context.controls)) return undefined;
  return { target, nonce, expected_revision: revision, controls };
}
