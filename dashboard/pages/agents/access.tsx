import { Building2, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentAccess } from '../../../sdk/contracts/agent.ts';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { SelectField, TextArea } from '../../../widget/ui/form.tsx';
import { formatCount } from '../../../widget/ui/format.ts';
import { Empty } from '../../../widget/ui/states.tsx';
import { Card } from '../../../widget/ui/surfaces.tsx';
import { useSession } from '../../api.ts';
import { TenantLink } from '../../parts/links.tsx';
import { List, TenantField, usePage } from '../../parts/list.tsx';
import type { AgentProps } from './types.ts';

const kinds = { all: 'Everyone', list: 'Only these email addresses', off: 'Nobody' };

export function describeAccess(access: AgentAccess): string {
  return Array.isArray(access) ? formatCount(access.length, 'listed user') : kinds[access];
}

function AccessFields({ access }: { access: AgentAccess }): VNode {
  const [kind, setKind] = useState<keyof typeof kinds>(Array.isArray(access) ? 'list' : access);
  return (
    <>
      <SelectField label="Who may use the agent" name="kind" options={kinds} value={kind} onValue={setKind} />
      {kind === 'list' && (
        <TextArea
          label="Email addresses"
          name="emails"
          note="Separated by commas or lines."
          defaultValue={Array.isArray(access) ? access.join('\n') : ''}
          required
        />
      )}
    </>
  );
}

function readAccess({ kind, emails = '' }: Record<string, string>): AgentAccess {
  return kind === 'list' ? emails.split(/[\s,;]+/).filter(Boolean) : (kind as AgentAccess);
}

export function AccessTab({ agent: { agentId, defaultAccess }, onChange }: AgentProps): VNode {
  const { call, can } = useSession();
  const query = usePage('agents/assignments', { agentId });
  const assign = (tenantId: string | null | undefined, access: AgentAccess | null): Promise<void> =>
    call('agents/assign', { agentId, tenantId, access }).then(query.reload).then(onChange);
  const editorFor = (tenantId: string | null, access: AgentAccess): VNode => (
    <FormButton
      size="small"
      text="Change"
      submit="Save"
      title={tenantId === null ? 'The default access' : `Access in ${tenantId}`}
      onSubmit={(values) => assign(tenantId, readAccess(values))}
    >
      <AccessFields access={access} />
    </FormButton>
  );
  return (
    <>
      <Card
        title="Default"
        note="For every tenant that has no setting of its own."
        actions={can('account') && editorFor(null, defaultAccess)}
      >
        <strong>{describeAccess(defaultAccess)}</strong>
      </Card>
      <List
        label="Access by tenant"
        query={query}
        action={
          can('account') && (
            <FormButton
              icon={Plus}
              text="Assign to a tenant"
              submit="Assign"
              title="Assign to a tenant"
              onSubmit={(values) => assign(values.tenantId?.trim(), readAccess(values))}
            >
              <TenantField />
              <AccessFields access="all" />
            </FormButton>
          )
        }
        rowKey={({ tenantId }) => tenantId ?? ''}
        columns={[
          { title: 'Tenant', cell: ({ tenantId }) => <TenantLink id={tenantId} /> },
          {
            title: 'Access',
            cell: ({ access }) => (Array.isArray(access) ? access.join(', ') : kinds[access]),
          },
          {
            title: 'Actions',
            untitled: true,
            end: true,
            cell: ({ tenantId, access }) =>
              can('account') && (
                <div class="row end">
                  {editorFor(tenantId, access)}
                  <FormButton
                    size="small"
                    text="Use the default"
                    title={`Use the default in ${tenantId}?`}
                    onSubmit={() => assign(tenantId, null)}
                  >
                    <p>Its access becomes: {describeAccess(defaultAccess).toLowerCase()}.</p>
                  </FormButton>
                </div>
              ),
          },
        ]}
        empty={
          <Empty icon={Building2} title="No tenant has a setting of its own">
            The default holds for all of them.
          </Empty>
        }
      />
    </>
  );
}
