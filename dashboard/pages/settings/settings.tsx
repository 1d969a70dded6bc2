import type { VNode } from 'preact';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { Facts, Table, Time } from '../../../widget/ui/data.tsx';
import { TextField } from '../../../widget/ui/form.tsx';
import { Card } from '../../../widget/ui/surfaces.tsx';
import { useSession } from '../../api.ts';
import { Id } from '../../parts/links.tsx';
import { Page, Tabs, type PageProps } from '../../parts/page.tsx';
import { AccountsTab, ActiveBadge, planNames } from './accounts.tsx';
import { MembersTab, roleNames } from './members.tsx';
import { ModelTab } from './model.tsx';
import { ProfileTab } from './profile.tsx';

function GeneralTab(): VNode {
  const { account, call, can, refresh } = useSession();
  const products = [
    { name: 'Tools and agents', note: 'Building, running and conversations', active: account.active },
    {
      name: 'Platform model',
      note: "The installation's model key, with no provider of your own",
      active: account.active && account.plan === 'platform-model',
    },
  ];
  const rename = (
    <FormButton
      size="small"
      text="Rename"
      title="Rename the account"
      onSubmit={({ name = '' }) => call('accounts/rename', { name: name.trim() }).then(refresh)}
    >
      <TextField label="Name" name="name" defaultValue={account.name} required />
    </FormButton>
  );
  return (
    <>
      <Card title="Account" actions={can('own') && account.active && rename}>
        <Facts
          items={{
            Name: account.name,
            Id: <Id value={account.id} />,
            'Your role': roleNames[account.role],
            Plan: planNames[account.plan],
            Created: <Time exact value={account.createdAt} />,
          }}
        />
      </Card>
      <Card flush title="Products" note="The owners of the installation's first account set these.">
        <Table
          label="Products of the plan"
          rows={products}
          rowKey={({ name }) => name}
          columns={[
            { title: 'Product', cell: ({ name }) => <strong>{name}</strong> },
            { title: 'Covers', cell: ({ note }) => <span class="muted">{note}</span> },
            { title: 'Status', end: true, cell: (product) => <ActiveBadge {...product} /> },
          ]}
        />
      </Card>
    </>
  );
}

export function SettingsPage({ tab }: PageProps): VNode {
  const { account, can } = useSession();
  return (
    <Page title="Settings">
      <Tabs
        base="/settings"
        tab={tab}
        tabs={{
          General: <GeneralTab />,
          Members: account.active && <MembersTab />,
          Model: account.active && <ModelTab />,
          Accounts: account.operates && can('own') && <AccountsTab />,
          Profile: <ProfileTab />,
        }}
      />
    </Page>
  );
}
