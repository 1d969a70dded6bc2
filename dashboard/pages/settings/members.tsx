import { Plus } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MemberRole, SentInvitation } from '../../../sdk/contracts/operations/members.ts';
import { useAction } from '../../../widget/ui/async.ts';
import { Button } from '../../../widget/ui/button.tsx';
import { CodeBlock, Table, Time } from '../../../widget/ui/data.tsx';
import { DialogButton, FormButton } from '../../../widget/ui/dialog.tsx';
import { Form, Select, SelectField, Submit, TextField } from '../../../widget/ui/form.tsx';
import { ErrorNotice, Loaded } from '../../../widget/ui/states.tsx';
import { Badge, Card, Notice } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';

export const roleNames: Record<MemberRole, string> = {
  owner: 'Owner',
  admin: 'Admin',
  support: 'Support',
  viewer: 'Viewer',
};

const roleNotes: Record<MemberRole, string> = {
  owner: 'Can do everything, and manages members and account keys.',
  admin: 'Builds tools and agents, and reads transcripts.',
  support: 'Reads transcripts and settles calls, and changes nothing else.',
  viewer: 'Sees reports and settings, but no transcripts.',
};

interface InvitingProps {
  submit: string;
  send(values: Record<string, string>): Promise<SentInvitation>;
  onSent(): void;
  onClose(): void;
  children: ComponentChildren;
}

/** A form that ends in an invitation, and then says where its link went. */
export function InvitingForm({ submit, send, onSent, onClose, children }: InvitingProps): VNode {
  const [sent, setSent] = useState<SentInvitation>();
  if (!sent)
    return (
      <Form onSubmit={(values) => send(values).then(setSent).then(onSent)}>
        {children}
        <Submit>{submit}</Submit>
      </Form>
    );
  return (
    <>
      {sent.url === null ? (
        <Notice tone="good">The invitation is on its way to {sent.email}.</Notice>
      ) : (
        <>
          <p>No email was sent, so pass this link to {sent.email} yourself. It works once, for seven days.</p>
          <CodeBlock text={sent.url} />
        </>
      )}
      <div class="row end">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </>
  );
}

function Invite({ onSent }: { onSent(): void }): VNode {
  const { call } = useSession();
  const [role, setRole] = useState<MemberRole>('viewer');
  return (
    <DialogButton variant="primary" icon={Plus} text="Invite" title="Invite a member">
      {(close) => (
        <InvitingForm
          submit="Send invitation"
          send={({ email = '' }) => call('members/invite', { email, role })}
          onSent={onSent}
          onClose={close}
        >
          <TextField label="Email" name="email" type="email" required />
          <SelectField
            label="Role"
            options={roleNames}
            value={role}
            onValue={setRole}
            note={roleNotes[role]}
          />
        </InvitingForm>
      )}
    </DialogButton>
  );
}

interface Entry {
  id: string;
  name?: string;
  email: string | null;
  role: MemberRole;
  createdAt?: string;
}

export function MembersTab(): VNode {
  const { call, can, refresh } = useSession();
  const query = useOperation('members/list', {});
  function reload(): void {
    query.reload();
    refresh();
  }
  const setRole = useAction((id: string, role: MemberRole) =>
    call('members/set-role', { id, role }).finally(reload),
  );
  const roleOf = ({ id, email, role, createdAt }: Entry): ComponentChildren =>
    can('own') && createdAt ? (
      <Select
        aria-label={`Role of ${email}`}
        options={roleNames}
        value={role}
        onValue={(next) => setRole.run(id, next)}
      />
    ) : (
      roleNames[role]
    );
  const removalOf = ({ id, email, createdAt }: Entry): ComponentChildren =>
    can('own') && (
      <FormButton
        variant="danger"
        size="small"
        text="Remove"
        title={`Remove ${email ?? 'this link'}?`}
        onSubmit={() => call('members/remove', { id }).then(reload)}
      >
        <p>
          {createdAt
            ? 'They lose access to this account at once. Keys that they issued keep working.'
            : "The invitation's link stops working."}
        </p>
      </FormButton>
    );
  return (
    <>
      <ErrorNotice error={setRole.error} />
      <Card
        flush
        title="Members"
        note="The people who can sign in to this account."
        actions={can('own') && <Invite onSent={query.reload} />}
      >
        <Loaded query={query}>
          {({ members, invitations }) => (
            <Table<Entry>
              label="Members and invitations"
              rows={[...members, ...invitations]}
              rowKey={({ id }) => id}
              columns={[
                { title: 'Name', cell: ({ name }) => (name === undefined ? null : <strong>{name}</strong>) },
                { title: 'Email', cell: ({ email }) => email },
                { title: 'Role', cell: roleOf },
                {
                  title: 'Joined',
                  cell: ({ createdAt }) =>
                    createdAt ? <Time value={createdAt} /> : <Badge tone="accent">Invited</Badge>,
                },
                { title: 'Actions', untitled: true, end: true, cell: removalOf },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
