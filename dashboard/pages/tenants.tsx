import { Building2, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Output } from '../../sdk/contracts/operations.ts';
import { CodeBlock, Facts, Time } from '../../widget/ui/data.tsx';
import { FormButton } from '../../widget/ui/dialog.tsx';
import { TextField } from '../../widget/ui/form.tsx';
import { Empty, Loaded } from '../../widget/ui/states.tsx';
import { Card } from '../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../api.ts';
import { CallList } from '../parts/calls.tsx';
import { Id, pathTo, useFilters } from '../parts/links.tsx';
import { List, SearchFilter, usePage } from '../parts/list.tsx';
import { Page, RecordPage, Tabs, type PageProps } from '../parts/page.tsx';
import { snippets } from '../parts/snippets.ts';
import { PeriodFilter, UsageCharts, useDays } from '../parts/usage.tsx';
import { AuditList } from './audit.tsx';
import { ConversationList } from './conversations.tsx';
import { KeyList } from './keys.tsx';
import { TenantData } from './tenant-data.tsx';
import { ToolList } from './tools/list.tsx';

type Tenant = Output<'reports/tenants'>['items'][number];

function SaveTenant({ tenant, onSaved }: { tenant?: Tenant; onSaved(tenantId: string): void }): VNode {
  const { call } = useSession();
  async function save({ tenantId = '', ...fields }: Record<string, string>): Promise<void> {
    // Adding an id that exists must not clear what it has.
    const values = Object.entries(fields).map(([name, value]) => [name, value.trim() || (tenant && null)]);
    onSaved(
      (
        await call('tenants/save', {
          ...Object.fromEntries(values),
          tenantId: tenant?.tenantId ?? tenantId.trim(),
        })
      ).tenantId,
    );
  }
  const button = tenant
    ? { text: 'Edit', title: 'Edit the tenant' }
    : ({ text: 'Add tenant', title: 'Add a tenant', icon: Plus, variant: 'primary' } as const);
  return (
    <FormButton {...button} submit="Save" onSubmit={save}>
      {!tenant && <TextField label="Id" name="tenantId" note="Your own id for this customer." required />}
      <TextField label="Name" name="name" defaultValue={tenant?.name ?? ''} />
      <TextField
        label="Domain"
        name="domain"
        defaultValue={tenant?.domain ?? ''}
        note="Optional. The widget can find the tenant by its domain or auth id."
      />
      <TextField label="Auth id" name="authId" defaultValue={tenant?.authId ?? ''} />
    </FormButton>
  );
}

export function TenantsPage(): VNode {
  const { can } = useSession();
  const { route } = useLocation();
  const [{ q }] = useFilters();
  return (
    <Page
      title="Tenants"
      note="Your customers. Each has its own tools, secrets and conversations."
      actions={can('account') && <SaveTenant onSaved={(id) => route(pathTo('tenants', id))} />}
    >
      <List
        label="Tenants"
        query={usePage('reports/tenants', { search: q })}
        filters={<SearchFilter label="Search by id, name or domain" />}
        rowKey={({ tenantId }) => tenantId}
        href={({ tenantId }) => pathTo('tenants', tenantId)}
        columns={[
          { title: 'Tenant', cell: ({ name, tenantId }) => name ?? tenantId },
          { title: 'Id', cell: ({ tenantId }) => <code class="muted">{tenantId}</code> },
          { title: 'Domain', cell: ({ domain }) => domain },
          { title: 'Implementations', end: true, cell: ({ implementations }) => implementations },
          { title: 'Published', end: true, cell: ({ published }) => published },
          { title: 'Created', end: true, cell: ({ createdAt }) => <Time value={createdAt} /> },
        ]}
        empty={
          <Empty icon={Building2} title="No tenants yet" action={<CodeBlock text={snippets.tenant} />}>
            A tenant exists from the first time that you use its id.
          </Empty>
        }
      />
    </Page>
  );
}

function TenantUsage({ tenantId, domain, authId, implementations, published, createdAt }: Tenant): VNode {
  const query = useOperation('reports/overview', { tenantId, days: useDays() });
  return (
    <div class="stack">
      <div class="row filters">
        <PeriodFilter />
      </div>
      <Loaded query={query}>{(overview) => <UsageCharts {...overview} />}</Loaded>
      <Card title="Details">
        <Facts
          items={{
            Id: <Id value={tenantId} />,
            Domain: domain,
            'Auth id': authId,
            Implementations: `${implementations}, with ${published} published`,
            Created: <Time exact value={createdAt} />,
          }}
        />
      </Card>
    </div>
  );
}

export function TenantPage({ id: tenantId, tab }: PageProps): VNode {
  const { can } = useSession();
  const query = useOperation('reports/tenants', { tenantId });
  return (
    <RecordPage
      noun="Tenant"
      parent={['Tenants', '/tenants']}
      query={{ ...query, data: query.data && (query.data.items[0] ?? null) }}
    >
      {(tenant) => (
        <Page
          title={tenant.name ?? tenantId}
          parent={['Tenants', '/tenants']}
          actions={can('account') && <SaveTenant tenant={tenant} onSaved={query.reload} />}
        >
          <Tabs
            base={pathTo('tenants', tenantId)}
            tab={tab}
            tabs={{
              Overview: <TenantUsage {...tenant} />,
              Tools: <ToolList tenantId={tenantId} />,
              Conversations: can('support') && <ConversationList tenantId={tenantId} />,
              Calls: <CallList tenantId={tenantId} />,
              Keys: <KeyList tenantId={tenantId} />,
              'Audit log': <AuditList tenantId={tenantId} />,
              Data: can('account') && <TenantData tenantId={tenantId} />,
            }}
          />
        </Page>
      )}
    </RecordPage>
  );
}
