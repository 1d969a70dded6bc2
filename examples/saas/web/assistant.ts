import { mountAgent, type AgentWidget } from '@tenon/sdk';
import { AGENT_ID, type Filters, type Session } from '../model.ts';
import { api } from './api.ts';
import { search } from './search.ts';

const RENEW_BEFORE_MS = 60_000;
let minted: { token: string; expiresAt: string } | undefined;

/** The widget asks before every request, so a token is kept in memory until it nears its end. */
async function getAccessToken(): Promise<string | undefined> {
  if (!minted || Date.parse(minted.expiresAt) - Date.now() < RENEW_BEFORE_MS)
    minted = await api('agent-token', 'POST');
  return minted?.token;
}

const isOnList = (): boolean => location.pathname === '/';

export function mountAssistant({ tenonUrl, user }: Session): Promise<AgentWidget> {
  return mountAgent({
    baseUrl: tenonUrl,
    agentId: AGENT_ID,
    authorization: {
      getAccessToken,
      getClientIdentity: () => ({ headerName: 'x-tenon-tenant-id', headerValue: user.tenantId }),
      getUserIdentity: () => ({ id: user.id, email: user.email }),
    },
    strings: {
      greeting: `Hello, ${user.name}`,
      introduction: 'I can find invoices and act on them for you.',
    },
    starters: ['Which invoices are overdue?', 'Show open invoices over $1,000', 'What can you do?'],
    getPageContext: () => ({
      route: location.pathname,
      activeFilters: isOnList() ? search.state.filters : undefined,
      visibleResultIds: search.visibleNumbers,
    }),
    hostSearch: {
      target: 'invoices',
      controls: ['customer', 'status', 'minimum'],
      getRevision: () => (isOnList() ? search.state.revision : undefined),
      getSnapshot: () => ({ revision: search.state.revision, controls: search.state.filters }),
      apply(controls, { expectedRevision }) {
        if (!isOnList() || search.state.revision !== expectedRevision) return false;
        // Tenon has checked these values against the input schema of search_invoices.
        search.replaceFilters(controls as Filters);
        return true;
      },
    },
    onTurnEnd: () => search.reload(),
  });
}
