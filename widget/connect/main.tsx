import { CircleAlert, CircleCheck } from 'lucide-preact';
import { render, type VNode } from 'preact';
import { Connection } from '../../sdk/connection.ts';
import { connectFailures, type ConnectFailure, type ConnectPage } from '../../sdk/contracts/connect-page.ts';
import { useAction, useQuery } from '../ui/async.ts';
import { Button } from '../ui/button.tsx';
import { Facts } from '../ui/data.tsx';
import { Empty, ErrorNotice, Loading } from '../ui/states.tsx';
import { Chips, Notice, Sheet } from '../ui/surfaces.tsx';

const audiences: Record<ConnectPage['serves'], string> = {
  user: 'The one user that this link was made for',
  tenant: 'Everyone in the workspace',
  tests: 'Tests of this tool',
};

async function post<Answer>(token: string, path: string): Promise<Answer> {
  return (await new Connection({ url: location.origin, token }).send(path, { method: 'POST' })).json();
}

function Failed({ children }: { children: string }): VNode {
  return (
    <Empty icon={CircleAlert} tone="bad" heading="h1" title="Not connected">
      {children}
    </Empty>
  );
}

/** A link can be forwarded, and a provider may skip its own consent screen, so this step is always shown. */
function Confirm({ token }: { token: string }): VNode {
  const { data: page, error } = useQuery(() => post<ConnectPage>(token, '/oauth/link'), [token]);
  const start = useAction(async () =>
    location.assign((await post<{ url: string }>(token, '/oauth/start')).url),
  );
  if (error) return <Failed>{error.message}</Failed>;
  if (!page) return <Loading />;
  return (
    <>
      <h1>Connect {page.label}</h1>
      <p class="muted">{page.tool} will be able to act with the account that you sign in to.</p>
      <Facts
        items={{
          Workspace: page.tenant,
          'Used by': audiences[page.serves],
          Access: page.scopes.length > 0 && <Chips values={page.scopes} />,
          'Sent only to': <Chips values={page.hosts} />,
        }}
      />
      <Notice tone="warn">
        Continue only if you asked for this link yourself, or trust whoever sent it.
      </Notice>
      <ErrorNotice error={start.error} />
      <Button variant="primary" size="wide" busy={start.busy} onClick={start.run}>
        Continue to {page.provider}
      </Button>
    </>
  );
}

function Step({ fragment }: { fragment: string }): VNode {
  if (fragment === 'connected') {
    return (
      <Empty icon={CircleCheck} tone="good" heading="h1" title="Connected">
        You can close this tab and go back to where you were.
      </Empty>
    );
  }
  if (fragment.startsWith('tenon_')) return <Confirm token={fragment} />;
  const reason = fragment.replace('failed=', '');
  return (
    <Failed>
      {connectFailures[Object.hasOwn(connectFailures, reason) ? (reason as ConnectFailure) : 'expired']}
    </Failed>
  );
}

function show(): void {
  // The token leaves the address bar. It stays with this history entry, so that Back and Reload still work.
  if (location.hash) history.replaceState(location.hash.slice(1), '', location.pathname);
  render(
    <Sheet>
      <Step fragment={String(history.state)} />
    </Sheet>,
    document.body,
  );
}

addEventListener('hashchange', show);
show();
