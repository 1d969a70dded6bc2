import { Clock, UsersRound } from 'lucide-preact';
import type { VNode } from 'preact';
import type { SignInState } from '../../sdk/contracts/operations/members.ts';
import { Button } from '../../widget/ui/button.tsx';
import { Form, Submit, TextField } from '../../widget/ui/form.tsx';
import { Empty } from '../../widget/ui/states.tsx';
import { Sheet } from '../../widget/ui/surfaces.tsx';
import { auth, enterAccount, signOut } from '../api.ts';
import { NewPasswordField } from './links.tsx';
import { Welcome } from './sign-in.tsx';

async function accept(): Promise<void> {
  enterAccount((await auth<{ accountId: string }>('invitation/accept', {})).accountId);
}

export function Join({ invitation, person, methods }: SignInState): VNode {
  if (!invitation) {
    return (
      <Sheet>
        <Empty
          heading="h1"
          icon={Clock}
          tone="warn"
          title="This link no longer works"
          action={
            <a class="button" href="/">
              Go to the dashboard
            </a>
          }
        >
          An invitation works once, for seven days. An owner of the account can send a new one.
        </Empty>
      </Sheet>
    );
  }
  const { accountName, email, role } = invitation;
  const title = email ? `Join ${accountName}` : 'Welcome to Tenon';
  const note = email
    ? `${email} is invited with the ${role} role.`
    : 'Create your sign-in. You will be the owner of this installation.';
  if (person) {
    return (
      <Sheet
        footer={
          <Button variant="quiet" size="small" onClick={signOut}>
            Sign in as someone else
          </Button>
        }
      >
        <Welcome title={title} methods={{ email: false, social: [] }}>
          {email && note} You are signed in as {person.email}.
        </Welcome>
        <Form onSubmit={accept}>
          <Submit size="wide">Join as {role}</Submit>
        </Form>
      </Sheet>
    );
  }
  return (
    <Sheet
      footer={
        email && (
          <p>
            Already use this Tenon? <a href="/sign-in">Sign in</a>
          </p>
        )
      }
    >
      <Welcome title={title} methods={methods}>
        {note}
      </Welcome>
      <Form onSubmit={(values) => auth('sign-up/email', values).then(accept)}>
        <TextField label="Name" name="name" autocomplete="name" maxLength={200} required />
        <TextField
          label="Email"
          name="email"
          type="email"
          autocomplete="username"
          defaultValue={email ?? ''}
          readOnly={!!email}
          required
        />
        <NewPasswordField label="Password" name="password" />
        <Submit size="wide">{email ? 'Join' : 'Create the owner'}</Submit>
      </Form>
    </Sheet>
  );
}

export function NoAccount({ email }: { email: string }): VNode {
  return (
    <Sheet>
      <Empty
        heading="h1"
        icon={UsersRound}
        title="You are in no account"
        action={<Button onClick={signOut}>Sign out</Button>}
      >
        Open your invitation's link, or ask an owner to invite {email}.
      </Empty>
    </Sheet>
  );
}
