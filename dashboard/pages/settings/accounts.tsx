import { Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Account, Plan } from '../../../sdk/contracts/operations/members.ts';
import { Table, Time } from '../../../widget/ui/data.tsx';
import { DialogButton, FormButton } from '../../../widget/ui/dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../../widget/ui/form.tsx';
import { Loaded } from '../../../widget/ui/states.tsx';
import { Badge, Card } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { InvitingForm } from './members.tsx';

export const planNames: Record<Plan, string> = {
  'own-model': 'Own model',
  'platform-model': 'Platform model',
};

const planNotes: Record<Plan, string> = {
  'own-model': 'The account sets a model provider and key of its own.',
  'platform-model': "The account may spend the installation's model key.",
};

export function ActiveBadge({ active }: { active: boolean }): VNode {
  return active ? <Badge tone="good">Active</Badge> : <Badge>Not active</Badge>;
}

function PlanField({ plan, onPlan }: { plan: Plan; onPlan(plan: Plan): void }): VNode {
  return (
    <SelectField label="Plan" options={planNames} value={plan} onValue={onPlan} note={planNotes[plan]} />
  );
}

function CreateAccount({ onCreated }: { onCreated(): void }): VNode {
  const { call } = useSession();
  const [plan, setPlan] = useState<Plan>('own-model');
  return (
    <DialogButton variant="primary" icon={Plus} text="Create account" title="Create an account">
      {(close) => (
        <InvitingForm
          submit="Create"
          send={async ({ name = '', ownerEmail = '' }) =>
            (await call('accounts/create', { name: name.trim(), ownerEmail, plan })).invitation
          }
          onSent={onCreated}
          onClose={close}
        >
          <TextField label="Name" name="name" placeholder="Staging" required />
          <TextField
            label="Owner's email"
            name="ownerEmail"
            type="email"
            note="They get an invitation. It may be your own address."
            required
          />
          <PlanField plan={plan} onPlan={setPlan} />
        </InvitingForm>
      )}
    </DialogButton>
  );
}

function EditPlan({ account, onSaved }: { account: Account; onSaved(): void }): VNode {
  const { call, refresh } = useSession();
  const [plan, setPlan] = useState(account.plan);
  const [active, setActive] = useState(account.active);
  return (
    <FormButton
      size="small"
      text="Change plan"
      submit="Save"
      title={`The plan of ${account.name}`}
      onSubmit={() => call('accounts/set-plan', { id: account.id, plan, active }).then(onSaved).then(refresh)}
    >
      <PlanField plan={plan} onPlan={setPlan} />
      <Checkbox
        label="Active"
        note="While it is not, every request of the account is refused with PRODUCT_INACTIVE."
        checked={active}
        onValue={setActive}
      />
    </FormButton>
  );
}

export function AccountsTab(): VNode {
  const query = useOperation('accounts/list', {});
  return (
    <Card
      flush
      title="Accounts"
      note="Every account of this installation. They share no data."
      actions={<CreateAccount onCreated={query.reload} />}
    >
      <Loaded query={query}>
        {(accounts) => (
          <Table
            label="Accounts and their plans"
            rows={accounts}
            rowKey={({ id }) => id}
            columns={[
              { title: 'Name', cell: ({ name }) => <strong>{name}</strong> },
              { title: 'Plan', cell: ({ plan }) => planNames[plan] },
              { title: 'Status', cell: (account) => <ActiveBadge {...account} /> },
              { title: 'Created', end: true, cell: ({ createdAt }) => <Time value={createdAt} /> },
              {
                title: 'Actions',
                untitled: true,
                end: true,
                cell: (account) => <EditPlan account={account} onSaved={query.reload} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
