import { render, type VNode } from 'preact';
import { LocationProvider, useLocation } from 'preact-iso/router';
import { useQuery } from '../widget/ui/async.ts';
import { ErrorNotice } from '../widget/ui/states.tsx';
import { Sheet } from '../widget/ui/surfaces.tsx';
import { loadSignInState } from './api.ts';
import { Shell } from './shell.tsx';
import { Join, NoAccount } from './sign-in/join.tsx';
import { FollowLink, ResetPassword } from './sign-in/links.tsx';
import { SignIn } from './sign-in/sign-in.tsx';

function Dashboard(): VNode | null {
  const { path } = useLocation();
  const { data: state, error, reload } = useQuery(loadSignInState, []);
  if (error)
    return (
      <Sheet>
        <ErrorNotice error={error} retry={reload} />
      </Sheet>
    );
  if (!state) return null;
  if (path === '/join') return <Join {...state} />;
  if (path === '/sign-in/link') return <FollowLink />;
  if (path === '/reset-password') return <ResetPassword />;
  // In place, so that a shared link leads to its page afterwards.
  if (!state.person) return <SignIn {...state} />;
  if (state.accounts.length === 0) return <NoAccount email={state.person.email} />;
  return <Shell state={state} person={state.person} refresh={reload} />;
}

render(
  <LocationProvider>
    <Dashboard />
  </LocationProvider>,
  document.getElementById('dashboard')!,
);
