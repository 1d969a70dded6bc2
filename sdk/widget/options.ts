import type { ErrorCode } from '../contracts/error-codes.ts';
import type { PageContext } from '../contracts/turn-context.ts';
import type { HostSearchOptions } from './host-search.ts';
import type { ChatStrings } from './strings.ts';

export type Awaitable<Value> = Value | Promise<Value>;

export interface ClientIdentity {
  headerName: 'x-tenon-tenant-id' | 'organization-domain' | 'organization-auth-id';
  headerValue: string;
}

export interface UserIdentity {
  id: string;
  email?: string;
}

/** Asked before every request. What it claims must agree with the token, which Tenon verifies. */
export interface AuthorizationProvider {
  /** A user token that your backend minted, or your own JWT. Nothing, if nobody is signed in. */
  getAccessToken(): Awaitable<string | null | undefined>;
  getClientIdentity?(): Awaitable<ClientIdentity | undefined>;
  getUserIdentity?(): Awaitable<UserIdentity | undefined>;
}

export interface MountAgentOptions {
  /** Where browsers reach Tenon. */
  baseUrl: string;
  /** The widget's version. By default `v1`. */
  version?: string;
  agentId: string;
  authorization: AuthorizationProvider;
  /** An element, or its selector, for the chat to fill. Without it, the chat floats behind a launcher. */
  container?: Element | string;
  /** By default, the agent's name. */
  title?: string;
  /** Prompts offered in an empty conversation. */
  starters?: string[];
  /** By default, the page's own `color-scheme`. */
  theme?: 'light' | 'dark' | 'system';
  /** By default, the page's `lang`. */
  locale?: string;
  strings?: Partial<ChatStrings>;
  /** Origins, besides the page's own, from which cards may load pictures. */
  imageOrigins?: string[];
  getPageContext?(): Awaitable<PageContext | undefined>;
  hostSearch?: HostSearchOptions;
  /** Called when a turn has ended, such as to reload what its tools may have changed. */
  onTurnEnd?(turn: { responseId: string; conversationId: string; status: string }): void;
  /** Takes the chat from your own bundle instead of from Tenon: `() => import('@tenon/sdk/chat')`. */
  loadChat?(): Promise<ChatModule>;
}

/** Why the signed-in user has no chat. */
export interface Refusal {
  allowed: false;
  code: ErrorCode;
  message: string;
}

export interface Access {
  allowed: true;
  /** Opaque, and different for each tenant and user. */
  scope: string;
  name: string;
  headers: Record<string, string>;
  endUser?: UserIdentity;
}

/** Reads who is signed in now. Tenon is asked again if that has changed, or if `isForced`. */
export type CheckAccess = (isForced?: boolean) => Promise<Access | Refusal>;

export interface ChatControls {
  open(): void;
  close(): void;
  /** Opens the chat, and sends a message as the user. */
  send(text: string): void;
  /** Stops a running turn, clears the transcript and starts a new conversation. */
  resetConversation(): void;
  /** Checks access again. Call it when the user or tenant changes without a page load. */
  refresh(): Promise<void>;
  destroy(): void;
}

export interface AgentWidget extends ChatControls {
  /** Whether the signed-in user may use the agent. If not, nothing is shown, and `refusal` says why. */
  available: boolean;
  refusal?: Refusal;
}

export interface ChatStart {
  options: MountAgentOptions;
  /** `baseUrl`, with no slash at its end. */
  url: string;
  /** Absent for a floating chat. */
  container?: Element;
  access: Access;
  checkAccess: CheckAccess;
}

/** What `chat.js` exports. */
export interface ChatModule {
  startChat(start: ChatStart): ChatControls;
}
