import type { Caller } from '../activities/accounts/caller.ts';
import type { Services } from '../activities/services.ts';
import type { JsonText } from '../sdk/contracts/json.ts';
import type { Input, OperationName, Output } from '../sdk/contracts/operations.ts';

/** What a handler may need of the HTTP request besides its body. */
export interface RequestContext {
  header(name: string): string | undefined;
  /** Aborts when the caller goes away. It ends a wait, never the work. */
  readonly signal: AbortSignal;
}

type Answer<Name extends OperationName> = Output<Name> | JsonText<Output<Name>>;

export type Handler<Name extends OperationName> = (
  services: Services,
  caller: Caller,
  input: Input<Name>,
  request: RequestContext,
) => Promise<Answer<Name>>;

/** One handler for each operation of a table. */
export type Handlers<Table> = { [Name in keyof Table & OperationName]: Handler<Name> };
