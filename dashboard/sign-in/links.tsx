import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Form, Submit, TextField } from '../../widget/ui/form.tsx';
import { Loading } from '../../widget/ui/states.tsx';
import { Sheet } from '../../widget/ui/surfaces.tsx';
import { auth } from '../api.ts';
import { link } from '../parts/links.tsx';

export function NewPasswordField({ name, label = 'New password' }: { name: string; label?: string }): VNode {
  return (
    <TextField
      label={label}
      name={name}
      type="password"
      autocomplete="new-password"
      minLength={10}
      maxLength={128}
      note="Ten characters or more."
      required
    />
  );
}

export function FollowLink(): VNode {
  useEffect(() => {
    location.replace(
      link('/auth/magic-link/verify', {
        token: location.hash.slice(1) || 'none',
        callbackURL: '/',
        errorCallbackURL: '/sign-in',
      }),
    );
  }, []);
  return (
    <Sheet>
      <Loading />
    </Sheet>
  );
}

export function ResetPassword(): VNode {
  async function reset({ newPassword }: Record<string, string>): Promise<void> {
    await auth('reset-password', { newPassword, token: location.hash.slice(1) });
    location.replace('/sign-in');
  }
  return (
    <Sheet footer="This signs you out everywhere.">
      <h1>Choose a new password</h1>
      <Form onSubmit={reset}>
        <NewPasswordField name="newPassword" />
        <Submit size="wide">Save and sign in</Submit>
      </Form>
    </Sheet>
  );
}
