import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Contract } from '../../sdk/contracts/extension.ts';
import type { OperationName, Output, Request } from '../../sdk/contracts/operations.ts';
import type { ToolChange } from '../../sdk/widget/mount-tool-builder.ts';

export type Call = <Name extends OperationName>(
  name: Name,
  input: Request<Name>,
  signal?: AbortSignal,
  delegatedToken?: string,
) => Promise<Output<Name>>;

/** With no tenant, the account's shared implementations. */
export interface Scope {
  extensionKey: string;
  tenantId?: string;
}

/** A `Call` that fills in whose tools are meant. */
export type ScopedCall = <Name extends OperationName>(
  name: Name,
  input: Omit<Request<Name>, keyof Scope>,
  signal?: AbortSignal,
  delegatedToken?: string,
) => Promise<Output<Name>>;

const NAMES_AN_OWNER = new Set<OperationName>(['authoring/create', 'authoring/inspect', 'authoring/import']);

function fieldsFor(name: OperationName, scope: Scope): object {
  if (name === 'authoring/provider-status') return { tenantId: scope.tenantId };
  return !scope.tenantId && NAMES_AN_OWNER.has(name) ? { ...scope, shared: true } : scope;
}

/** A builder token needs no scope, because Tenon fills it in. */
export function withScope(call: Call, scope: Scope | undefined): ScopedCall {
  return (name, input, ...rest) =>
    call(name, { ...input, ...(scope && fieldsFor(name, scope)) } as never, ...rest);
}

export interface Builder {
  call: ScopedCall;
  contract: Contract;
  provider: Output<'authoring/provider-status'>;
  /** Whether these are the account's shared implementations. */
  isShared: boolean;
  /** Tells one owner's things from another's in the browser's storage. */
  storageKey: string;
  report(type: ToolChange['type'], implementationId: string): void;
}

export const BuilderContext = createContext<Builder>(undefined!);

export function useBuilder(): Builder {
  return useContext(BuilderContext);
}
