import type { EndUser, ToolFilter } from '../../sdk/contracts/agent.ts';
import type { ErrorCode } from '../../sdk/contracts/error-codes.ts';
import type { Json } from '../../sdk/contracts/json.ts';
import type {
  Card,
  ConnectLink,
  Controls,
  HostSearchContext,
  PageContextRequest,
} from '../../sdk/contracts/turn-context.ts';
import type { Limiter } from '../accounts/limiter.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import type { ModelTool, ToolCallItem } from '../models/types.ts';

export interface AgentServices extends ExecutorServices {
  limiter: Limiter;
}

/** What a request says about itself. Nothing here counts until `admit` has checked it against the caller. */
export interface Claims extends ToolFilter {
  agentId: string;
  tenantId?: string;
  endUser?: EndUser;
  /** Reads the tenant selectors, `origin` and `x-tenon-delegated-token`. */
  header(name: string): string | undefined;
}

/** Who a turn runs for. It may be stored in clear. */
export interface TurnIdentity {
  accountId: string;
  tenantId: string;
  userHash: string | null;
  email: string | null;
  agentId: string;
  revision: number;
  /** Names the revision for good, so that it can be cached. */
  revisionId: string;
  isUserToken: boolean;
  filter: ToolFilter;
}

/** What a turn needs and Tenon must not keep. Store it sealed, and erase it at the turn's end. */
export interface TurnSecrets {
  user?: EndUser;
  delegatedToken?: string;
}

export interface Admission {
  turn: TurnIdentity;
  secrets: TurnSecrets;
}

export interface TurnContext {
  pageContext?: PageContextRequest;
  hostSearchContext?: HostSearchContext;
}

export type Inputs = Record<string, Json>;

/** A retained id. A long one is shown to the model only by its handle, and an invalid one is null. */
export type Reference = { id: string; handle?: string; title?: string } | null;

export interface ResultSet {
  action: string;
  references: Reference[];
}

export interface Lookup {
  action: string;
  returnedCount: number;
  totalCount: number | null;
  cards: Card[];
  /** A hash of the input, to tell whether a later attempt changed the filters. */
  inputHash: string;
  /** The action keeps its filters between calls, so each lookup replaces the one before. */
  refines: boolean;
  hostSearch?: { target: string; controls: Controls };
}

/** What one call changes in the memory. */
export interface Effect {
  /** The name of the tool that was called. Tenon's own two leave it out. */
  tool?: string;
  discovered?: string[];
  sticky?: Inputs;
  /** The input hash of a lookup that was tried, whether or not it succeeded. */
  attempted?: string;
  lookup?: Lookup;
  resultSet?: ResultSet;
  readReferences?: boolean;
  unknownWrite?: string;
  settledWrite?: string;
  connectLink?: ConnectLink;
}

/** The toolbox's state in a conversation. Only `beginTurn` and `absorb` change it. Store it with `stringifyJson`. */
export interface Memory {
  discovered: string[];
  /** By action. */
  sticky: Record<string, Inputs>;
  resultSets: ResultSet[];
  /** Hashes of the host's controls as last seen, by action and control. */
  hostHashes: Record<string, Record<string, string>>;
  unknownWrites: string[];
  turn: {
    /** Fixed when the turn begins, so that every step sends the model the same beginning. */
    contextText?: string;
    hostSearch?: Omit<HostSearchContext, 'snapshot'>;
    /** Long ids by handle. */
    handles: Record<string, string>;
    resultCharacters: number;
    referenceReads: number;
    /** By action: the mapped inputs that are not sticky, from the host's snapshot. */
    baseline: Record<string, Inputs>;
    attempted: Record<string, string>;
    lookups: Lookup[];
    connectLinks: ConnectLink[];
  };
}

export type Target =
  | { kind: 'published'; implementationId: string; resource: string; version: number }
  | { kind: 'application'; application: string; tool: string; revision: number };

/** A call that is ready to run. It is plain JSON, and an approval covers exactly this. */
export interface PlannedCall {
  name: string;
  /** For people. */
  title: string;
  /** The application's or implementation's name, for `server_label`. */
  server: string;
  target: Target;
  /** JSON text, with sticky inputs filled in. */
  arguments: string;
  sideEffectFree: boolean;
  /** This call's share of the turn's budget for results. */
  maxCharacters: number;
}

/** How a call ended. It is plain JSON, and `output` is already capped. */
export interface ToolOutcome {
  /** What the model is told. */
  output: string;
  isError: boolean;
  errorCode?: ErrorCode;
  effect: Effect;
}

export type Plan =
  /** Nothing is left to run: bad arguments, an unknown tool, or one of Tenon's own two (`internal`). */
  | { kind: 'answered'; outcome: ToolOutcome; internal: boolean }
  /** `unknown_outcome`: the same write was sent before, in a call that did not finish, and may have taken effect. */
  | { kind: 'call'; call: PlannedCall; approval: 'policy' | 'unknown_outcome' | null };

/** What one step of a turn works with. */
export interface Toolbox {
  instructions: string;
  /** For `services.models.resolve`. */
  model?: string;
  maxSteps: number;
  maxOutputTokens?: number;
  tools: ModelTool[];
  /** One plan for each call of a step, in order. They share what is left of the budget for results. */
  plan(calls: Pick<ToolCallItem, 'name' | 'arguments'>[]): Plan[];
  /** Plans approved calls again, in a later turn. One whose tool has changed or gone is answered with an error. */
  confirm(calls: PlannedCall[]): Plan[];
}

export interface CallContext {
  conversationId: string;
  responseId: string;
  /** The same for every attempt at one call. */
  idempotencyKey: string;
  signal?: AbortSignal;
}

export interface CallRequest {
  turn: TurnIdentity;
  secrets: TurnSecrets;
  call: PlannedCall;
  context: CallContext;
}
