import { MessagesSquare, SearchX } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect } from 'preact/hooks';
import type { Output, Request } from '../../sdk/contracts/operations.ts';
import type { ConversationSummary } from '../../sdk/contracts/operations/support.ts';
import { Table, Time, type TableProps } from '../../widget/ui/data.tsx';
import { formatNumber } from '../../widget/ui/format.ts';
import { Empty, Loaded } from '../../widget/ui/states.tsx';
import { Badge, Card } from '../../widget/ui/surfaces.tsx';
import { useOperation } from '../api.ts';
import { callTable } from '../parts/calls.tsx';
import { link, pathTo, TenantLink, useFilters } from '../parts/links.tsx';
import { List, SearchFilter, StatusFilter, TenantFilter, usePage } from '../parts/list.tsx';
import { Page } from '../parts/page.tsx';

function Signals({ failedTurns, helpful, unhelpful }: ConversationSummary): VNode {
  return (
    <div class="row">
      {failedTurns > 0 && <Badge tone="bad">{failedTurns} failed</Badge>}
      {unhelpful > 0 && <Badge tone="warn">Not helpful</Badge>}
      {helpful > 0 && <Badge tone="good">Helpful</Badge>}
    </div>
  );
}

const conversationTable: Omit<TableProps<ConversationSummary>, 'rows'> = {
  label: 'Conversations',
  rowKey: ({ id }) => id,
  href: ({ id }) => pathTo('conversations', id),
  columns: [
    { title: 'User', cell: ({ email, hasUser }) => email ?? (hasUser ? 'A user with no email' : 'A server') },
    { title: 'Tenant', cell: ({ tenantId }) => <TenantLink id={tenantId} /> },
    { title: 'Agent', cell: ({ agentId }) => <span class="muted">{agentId}</span> },
    { title: 'Failures and feedback', untitled: true, cell: (conversation) => <Signals {...conversation} /> },
    { title: 'Turns', end: true, cell: ({ turns }) => turns },
    { title: 'Tokens', end: true, cell: ({ tokens }) => formatNumber(tokens) },
    { title: 'Last active', end: true, cell: ({ updatedAt }) => <Time value={updatedAt} /> },
  ],
};

export function ConversationList({ tenantId, agentId }: { tenantId?: string; agentId?: string }): VNode {
  const [{ q, tenant, status }] = useFilters();
  return (
    <List
      {...conversationTable}
      query={usePage('support/conversations', {
        search: q,
        tenantId: tenantId ?? tenant,
        agentId,
        having: status as Request<'support/conversations'>['having'],
      })}
      filters={
        <>
          <SearchFilter label="User's id or email, or any id" />
          {!tenantId && <TenantFilter />}
          <StatusFilter
            options={{
              '': 'All conversations',
              failure: 'With a failed turn',
              down: 'Rated not helpful',
              up: 'Rated helpful',
            }}
          />
        </>
      }
      empty={
        <Empty icon={MessagesSquare} title="No conversations yet">
          They show here once someone talks to an <a href="/agents">agent</a>.
        </Empty>
      }
    />
  );
}

export function ConversationsPage(): VNode {
  return (
    <Page title="Conversations" note="Opening one shows its transcript, and the audit log records that.">
      <ConversationList />
    </Page>
  );
}

function Findings({
  conversations,
  calls,
  responseId,
  search,
}: Output<'support/search'> & { search: string }): VNode | null {
  const { route } = useLocation();
  const turn =
    responseId &&
    conversations[0] &&
    link(pathTo('conversations', conversations[0].id), { turn: responseId });
  useEffect(() => void (turn && route(turn, true)), [turn]);
  if (turn) return null;
  if (conversations.length + calls.length === 0) {
    return (
      <Card>
        <Empty icon={SearchX} title="Nothing was found">
          Search for a user's whole id or email address, or the id of a response, conversation or call.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      {conversations.length > 0 && (
        <Card
          flush
          title="Latest conversations"
          actions={<a href={link('/conversations', { q: search })}>See all</a>}
        >
          <Table {...conversationTable} rows={conversations} />
        </Card>
      )}
      {calls.length > 0 && (
        <Card flush title="Latest calls">
          <Table {...callTable} rows={calls} />
        </Card>
      )}
    </>
  );
}

function Results({ search }: { search: string }): VNode {
  return (
    <Loaded query={useOperation('support/search', { search })}>
      {(found) => <Findings {...found} search={search} />}
    </Loaded>
  );
}

export function SearchPage(): VNode {
  const [{ q }] = useFilters();
  return (
    <Page title="Search" note="Who asked, who approved, which tool ran, what was sent and what came back.">
      <div class="row filters">
        <SearchFilter label="User's id or email, or any id" />
      </div>
      {q && <Results key={q} search={q} />}
    </Page>
  );
}
