import { MailCheck } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import type { SignInState } from '../../sdk/contracts/operations/members.ts';
import { useAction } from '../../widget/ui/async.ts';
import { Button } from '../../widget/ui/button.tsx';
import { Form, Submit, TextField } from '../../widget/ui/form.tsx';
import { Empty, ErrorNotice } from '../../widget/ui/states.tsx';
import { Notice, Sheet } from '../../widget/ui/surfaces.tsx';
import { auth } from '../api.ts';

export const providerNames = { google: 'Google', github: 'GitHub' };

/** What better-auth puts in the address when a link or a provider fails. */
const failures: Record<string, string> = {
  not_invited: 'That email address has no invitation. Ask an owner of the account for one.',
  INVALID_TOKEN: 'That link is used or expired. Ask for a new one.',
  account_not_linked: 'Sign in with your password first, and connect that provider in your profile.',
  access_denied: 'The sign-in was cancelled.',
};

export function RedirectFailure(): VNode | null {
  const { error } = useLocation().query;
  if (!error) return null;
  return (
    <Notice tone="bad">
      {Object.hasOwn(failures, error) ? failures[error] : 'The sign-in did not complete. Try again.'}
    </Notice>
  );
}

export async function visitProvider(
  route: 'sign-in/social' | 'link-social',
  provider: string,
): Promise<void> {
  const here = new URL(location.href);
  here.searchParams.delete('error');
  here.searchParams.delete('error_description');
  const { url } = await auth<{ url: string }>(route, {
    provider,
    callbackURL: here.href,
    errorCallbackURL: here.pathname,
  });
  location.assign(url);
}

/** The heading of a way in, with the providers that are set up. */
export function Welcome({
  title,
  methods,
  children,
}: {
  title: string;
  methods: SignInState['methods'];
  children?: ComponentChildren;
}): VNode {
  const visit = useAction(visitProvider);
  return (
    <>
      <div class="stack tight">
        <h1>{title}</h1>
        {children && <p class="muted">{children}</p>}
      </div>
      <RedirectFailure />
      <ErrorNotice error={visit.error} />
      {methods.social.length > 0 && (
        <>
          <div class="stack tight">
            {methods.social.map((provider) => (
              <Button
                key={provider}
                size="wide"
                disabled={visit.busy}
                onClick={() => visit.run('sign-in/social', provider)}
              >
                Continue with {providerNames[provider]}
              </Button>
            ))}
          </div>
          <p class="divider">or</p>
        </>
      )}
    </>
  );
}

const ways = {
  password: { route: 'sign-in/email', submit: 'Sign in', offer: 'Use a password' },
  link: { route: 'sign-in/magic-link', submit: 'Send the link', offer: 'Email me a link' },
  reset: { route: 'request-password-reset', submit: 'Send a reset link', offer: 'Forgot your password?' },
};

export function SignIn({ methods, hasOwner, invitation }: SignInState): VNode {
  const [way, setWay] = useState<keyof typeof ways>('password');
  const [sentTo, setSentTo] = useState<string>();
  async function submit(values: Record<string, string>): Promise<void> {
    await auth(ways[way].route, values);
    if (way !== 'password') setSentTo(values.email);
    else if (location.pathname === '/sign-in') location.assign(invitation ? '/join' : '/');
    else location.reload();
  }
  if (sentTo) {
    return (
      <Sheet>
        <Empty
          heading="h1"
          icon={MailCheck}
          tone="accent"
          title="Check your inbox"
          action={<Button onClick={() => setSentTo(undefined)}>Back</Button>}
        >
          If {sentTo} belongs to a member, a link is on its way. It works for 15 minutes.
        </Empty>
      </Sheet>
    );
  }
  return (
    <Sheet footer="New here? An owner of your account can invite you.">
      <Welcome title="Sign in" methods={methods}>
        {!hasOwner && 'This Tenon has no owner yet. Open the dashboard link that it printed when it started.'}
      </Welcome>
      <Form onSubmit={submit}>
        <TextField label="Email" name="email" type="email" autocomplete="username" required />
        {way === 'password' && (
          <TextField
            label="Password"
            name="password"
            type="password"
            autocomplete="current-password"
            required
          />
        )}
        <Submit size="wide">{ways[way].submit}</Submit>
      </Form>
      {methods.email && (
        <div class="row spread">
          {Object.entries(ways)
            .filter(([other]) => other !== way)
            .map(([other, { offer }]) => (
              <Button key={other} variant="quiet" size="small" onClick={() => setWay(other as typeof way)}>
                {offer}
              </Button>
            ))}
        </div>
      )}
    </Sheet>
  );
}
