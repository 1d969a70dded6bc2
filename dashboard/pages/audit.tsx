import { ScrollText } from 'lucide-preact';
import type { VNode } from 'preact';
import { Facts, JsonBlock, Time } from '../../widget/ui/data.tsx';
import { DialogButton } from '../../widget/ui/dialog.tsx';
import { Empty } from '../../widget/ui/states.tsx';
import { Id, TenantLink, useFilters } from '../parts/links.tsx';
import { List, SearchFilter, TenantFilter, usePage } from '../parts/list.tsx';
import { Page } from '../parts/page.tsx';

export function AuditList({ tenantId }: { tenantId?: string }): VNode {
  const [{ q, tenant }] = useFilters();
  return (
    <List
      label="Audit log"
      query={usePage('reports/audit', { search: q, tenantId: tenantId ?? tenant })}
      filters={
        <>
          <SearchFilter label="Action, id or member's email" />
          {!tenantId && <TenantFilter />}
        </>
      }
      rowKey={({ id }) => id}
      columns={[
        { title: 'Action', cell: ({ action }) => <strong>{action}</strong> },
        {
          title: 'By',
          cell: ({ actor }) => actor.name ?? <span class="muted">{actor.kind.replace('-', ' ')}</span>,
        },
        { title: 'Subject', cell: ({ subjectId }) => <code class="muted">{subjectId}</code> },
        { title: 'Tenant', cell: (record) => <TenantLink id={record.tenantId} none="–" /> },
        { title: 'When', end: true, cell: ({ createdAt }) => <Time value={createdAt} /> },
        {
          title: 'Details',
          untitled: true,
          end: true,
          cell: ({ action, actor, subjectId, details, createdAt }) => (
            <DialogButton variant="quiet" size="small" text="Details" title={action}>
              {() => (
                <>
                  <Facts
                    items={{
                      When: <Time exact value={createdAt} />,
                      By: [actor.name, actor.kind].filter(Boolean).join(', '),
                      'Actor id': <Id value={actor.id} />,
                      Subject: <Id value={subjectId} />,
                    }}
                  />
                  {Object.keys(details ?? {}).length > 0 && <JsonBlock value={details} />}
                </>
              )}
            </DialogButton>
          ),
        },
      ]}
      empty={<Empty icon={ScrollText} title="Nothing has changed yet" />}
    />
  );
}

export function AuditPage(): VNode {
  return (
    <Page
      title="Audit log"
      note="Every change to keys, permissions, secrets, versions and members, and every read of a transcript."
    >
      <AuditList />
    </Page>
  );
}
