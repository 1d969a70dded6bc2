import { Wrench } from 'lucide-preact';
import type { VNode } from 'preact';
import { CodeBlock, Time } from '../../../widget/ui/data.tsx';
import { Empty } from '../../../widget/ui/states.tsx';
import { Badge } from '../../../widget/ui/surfaces.tsx';
import { useSession } from '../../api.ts';
import { pathTo, TenantLink, useFilters } from '../../parts/links.tsx';
import { List, SearchFilter, StatusFilter, TenantFilter, usePage } from '../../parts/list.tsx';
import { Page } from '../../parts/page.tsx';
import { snippets } from '../../parts/snippets.ts';
import { BuildButton } from './builder.tsx';

export function ToolStatus({ version, disabled }: { version: number | null; disabled: boolean }): VNode {
  if (disabled) return <Badge tone="warn">Disabled</Badge>;
  return version === null ? <Badge>Draft</Badge> : <Badge tone="good">Version {version}</Badge>;
}

export function ToolList({ tenantId, extensionKey }: { tenantId?: string; extensionKey?: string }): VNode {
  const { can } = useSession();
  const [{ q, tenant, status }] = useFilters();
  return (
    <List
      label="Implementations"
      query={usePage('reports/implementations', {
        search: q,
        tenantId: tenantId ?? tenant,
        extensionKey,
        shared: status ? status === 'shared' : undefined,
      })}
      filters={
        <>
          <SearchFilter label="Search by name or id" />
          {!tenantId && (
            <>
              <TenantFilter />
              <StatusFilter options={{ '': 'Any owner', shared: 'Shared', own: "A tenant's own" }} />
            </>
          )}
        </>
      }
      action={can('build') && <BuildButton extensionKey={extensionKey} tenantId={tenantId ?? tenant} />}
      rowKey={({ id }) => id}
      href={({ id }) => pathTo('tools', id)}
      columns={[
        { title: 'Name', cell: ({ name }) => name },
        { title: 'Status', cell: (tool) => <ToolStatus {...tool} /> },
        { title: 'Tenant', cell: (tool) => <TenantLink id={tool.tenantId} /> },
        { title: 'Extension', cell: (tool) => <span class="muted">{tool.extensionKey}</span> },
        { title: 'Changed', end: true, cell: ({ updatedAt }) => <Time value={updatedAt} /> },
      ]}
      empty={
        <Empty icon={Wrench} title="No tools yet" action={<CodeBlock text={snippets.import} />}>
          Tools come from an API description or from its documentation.
        </Empty>
      }
    />
  );
}

export function ToolsPage(): VNode {
  return (
    <Page title="Tools" note="What tenants have built, and what the account shares with all of them.">
      <ToolList />
    </Page>
  );
}
