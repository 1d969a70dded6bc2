import type { GrantStatus } from './oauth.ts';

/** What the connect page shows before it sends a person to the provider. */
export interface ConnectPage extends Pick<GrantStatus, 'label' | 'scopes'> {
  tool: string;
  /** The name of the tenant, or null while the account tests a shared implementation. */
  tenant: string | null;
  serves: 'tenant' | 'user' | 'tests';
  provider: string;
  hosts: string[];
}

/** Why a connection was not made. Only the name travels to the page, so a URL cannot put words on it. */
export const connectFailures = {
  access_denied: 'Access was not granted.',
  invalid_client: "The provider did not accept this tool's client id or secret. Check them in setup.",
  invalid_scope: 'The provider does not know a scope that this tool asks for.',
  other_browser: 'Finish in the same browser in which you opened the link.',
  other_provider: 'The answer came from another service than the one that this link is for.',
  repeated: 'This sign-in has been answered already. If it did not connect you, open your link again.',
  expired: 'The link has been used or has expired. Ask for a new one.',
  provider: 'The provider did not complete the sign-in. Open your link again to retry.',
} as const;

export type ConnectFailure = keyof typeof connectFailures;
