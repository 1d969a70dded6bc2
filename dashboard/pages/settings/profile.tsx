import type { VNode } from 'preact';
import { useAction, useQuery } from '../../../widget/ui/async.ts';
import { Button } from '../../../widget/ui/button.tsx';
import { Facts } from '../../../widget/ui/data.tsx';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { TextField } from '../../../widget/ui/form.tsx';
import { ErrorNotice, Loaded } from '../../../widget/ui/states.tsx';
import { Badge, Card } from '../../../widget/ui/surfaces.tsx';
import { auth, useSession } from '../../api.ts';
import { NewPasswordField } from '../../sign-in/links.tsx';
import { providerNames, RedirectFailure, visitProvider } from '../../sign-in/sign-in.tsx';

function ChangePassword(): VNode {
  return (
    <FormButton
      size="small"
      text="Change password"
      title="Change your password"
      onSubmit={(values) => auth('change-password', { ...values, revokeOtherSessions: true })}
    >
      <TextField
        label="Current password"
        name="currentPassword"
        type="password"
        autocomplete="current-password"
        required
      />
      <NewPasswordField name="newPassword" />
      <p class="muted small">This signs you out everywhere else.</p>
    </FormButton>
  );
}

export function ProfileTab(): VNode {
  const { person, state, refresh } = useSession();
  const query = useQuery(
    async () => (await auth<{ providerId: string }[]>('list-accounts')).map(({ providerId }) => providerId),
    [],
  );
  const connect = useAction(visitProvider);
  const edit = (
    <FormButton
      size="small"
      text="Edit"
      submit="Save"
      title="Edit your profile"
      onSubmit={(values) => auth('update-user', values).then(refresh)}
    >
      <TextField label="Name" name="name" defaultValue={person.name} maxLength={200} required />
    </FormButton>
  );
  return (
    <>
      <RedirectFailure />
      <ErrorNotice error={connect.error} />
      <Card title="Your profile" actions={edit}>
        <Facts items={{ Name: person.name, Email: person.email }} />
      </Card>
      <Card flush title="Ways to sign in">
        <Loaded query={query}>
          {(used) => (
            <ul class="items">
              <li class="row spread">
                Password {used.includes('credential') ? <ChangePassword /> : <Badge>Not set</Badge>}
              </li>
              {state.methods.email && (
                <li class="row spread">
                  A link by email <Badge tone="good">Available</Badge>
                </li>
              )}
              {state.methods.social.map((provider) => (
                <li key={provider} class="row spread">
                  {providerNames[provider]}
                  {used.includes(provider) ? (
                    <Badge tone="good">Connected</Badge>
                  ) : (
                    <Button size="small" onClick={() => connect.run('link-social', provider)}>
                      Connect
                    </Button>
                  )}
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Card>
    </>
  );
}
