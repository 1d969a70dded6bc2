import { KeyRound, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Time } from '../../widget/ui/data.tsx';
import { DialogButton, FormButton } from '../../widget/ui/dialog.tsx';
import { Form, SelectField, Submit, TextField } from '../../widget/ui/form.tsx';
import { Empty } from '../../widget/ui/states.tsx';
import { Badge } from '../../widget/ui/surfaces.tsx';
import { useSession } from '../api.ts';
import { TenantLink, useFilters } from '../parts/links.tsx';
import { List, SearchFilter, TenantField, TenantFilter, usePage } from '../parts/list.tsx';
import { Page } from '../parts/page.tsx';
import { ShownOnce } from '../parts/shown-once.tsx';

const roleNames = { account: 'Account', manage: 'Manage', execute: 'Execute' };
const roleNotes = {
  account: 'Can do everything, for every tenant. Keep it on your backend.',
  manage: "Builds, publishes and runs one tenant's tools.",
  execute: "Runs one tenant's tools and agents.",
};

function IssueKey({
  tenantId,
  onIssued,
  onClose,
}: {
  tenantId?: string;
  onIssued(): void;
  onClose(): void;
}): VNode {
  const { call, can } = useSession();
  const { account: _account, ...tenantRoles } = roleNames;
  const options = can('own') && !tenantId ? roleNames : tenantRoles;
  const [role, setRole] = useState<keyof typeof roleNames>('account' in options ? 'account' : 'execute');
  const [token, setToken] = useState<string>();
  async function issue(values: Record<string, string>): Promise<void> {
    setToken(
      (
        await call('issue-key', {
          role,
          name: values.name?.trim() || undefined,
          tenantId: values.tenantId?.trim(),
        })
      ).token,
    );
    onIssued();
  }
  if (token) {
    return (
      <ShownOnce secret={token} onClose={onClose}>
        Copy the key now. Tenon keeps only its hash, and cannot show it again.
      </ShownOnce>
    );
  }
  return (
    <Form onSubmit={issue}>
      <TextField label="Name" name="name" placeholder="Production backend" />
      <SelectField
        label="Role"
        options={options as typeof roleNames}
        value={role}
        onValue={setRole}
        note={roleNotes[role]}
      />
      {role !== 'account' && <TenantField initial={tenantId} />}
      <Submit>Issue</Submit>
    </Form>
  );
}

export function KeyList({ tenantId }: { tenantId?: string }): VNode {
  const { call, can } = useSession();
  const [{ q, tenant }] = useFilters();
  const query = usePage('keys/list', { search: q, tenantId: tenantId ?? tenant });
  return (
    <List
      label="Keys"
      query={query}
      filters={
        <>
          <SearchFilter label="Search by name or id" />
          {!tenantId && <TenantFilter />}
        </>
      }
      action={
        can('account') && (
          <DialogButton variant="primary" icon={Plus} text="Issue key" title="Issue a key">
            {(close) => <IssueKey tenantId={tenantId} onIssued={query.reload} onClose={close} />}
          </DialogButton>
        )
      }
      rowKey={({ id }) => id}
      columns={[
        { title: 'Name', cell: ({ name, id }) => (name ? <strong>{name}</strong> : <code>{id}</code>) },
        { title: 'Role', cell: ({ role }) => roleNames[role] },
        { title: 'Tenant', cell: (key) => <TenantLink id={key.tenantId} none="All" /> },
        {
          title: 'Status',
          cell: ({ revokedAt }) => (revokedAt ? <Badge>Revoked</Badge> : <Badge tone="good">Active</Badge>),
        },
        { title: 'Created', end: true, cell: ({ createdAt }) => <Time value={createdAt} /> },
        {
          title: 'Actions',
          untitled: true,
          end: true,
          cell: ({ id, name, revokedAt }) =>
            can('account') &&
            !revokedAt && (
              <FormButton
                variant="danger"
                size="small"
                text="Revoke"
                title={`Revoke ${name ?? 'this key'}?`}
                onSubmit={() => call('revoke-key', { id }).then(query.reload)}
              >
                <p>Whatever uses it is refused from this moment. This cannot be undone.</p>
              </FormButton>
            ),
        },
      ]}
      empty={
        <Empty icon={KeyRound} title="No keys yet">
          Your backend needs one to call Tenon.
        </Empty>
      }
    />
  );
}

export function KeysPage(): VNode {
  return (
    <Page title="Keys" note="For the SDK and the REST API. A key never belongs in a browser.">
      <KeyList />
    </Page>
  );
}
