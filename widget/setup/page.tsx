import { CircleCheck, Clock, ExternalLink } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Connection } from '../../sdk/connection.ts';
import type { TenonError } from '../../sdk/contracts/error.ts';
import type { Output } from '../../sdk/contracts/operations.ts';
import { useQuery } from '../ui/async.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import { Sheet } from '../ui/surfaces.tsx';
import { SetupForm } from './setup-form.tsx';

type Saved = Output<'setup-page/save'>;

function SpentLink(): VNode {
  return (
    <Empty heading="h1" icon={Clock} tone="warn" title="This link no longer works">
      A setup link lasts ten minutes and saves once, and it ends when the tools change. Go back to where you
      got it and open setup again.
    </Empty>
  );
}

function SavedSetup({ connectLinks }: Saved): VNode {
  const links = connectLinks.map(({ key, label, url, status }) => (
    <a
      key={key}
      class={status === 'connected' ? 'button wide' : 'button wide primary'}
      href={url}
      target="_blank"
      rel="noreferrer"
    >
      {status === 'missing' ? 'Connect' : 'Reconnect'} {label} <ExternalLink />
    </a>
  ));
  return (
    <Empty
      heading="h1"
      icon={CircleCheck}
      tone="good"
      title="Setup saved"
      action={links.length > 0 && <div class="stack tight">{links}</div>}
    >
      {connectLinks.every(({ status }) => status === 'connected')
        ? 'You can close this tab and go back to your tools.'
        : 'One step is left: sign in to the service and allow access.'}
    </Empty>
  );
}

function Setup({ token }: { token: string }): ComponentChildren {
  const connection = useMemo(() => new Connection({ url: location.origin, token }), [token]);
  const request = useQuery((signal) => connection.request('setup-page/read', {}, { signal }), []);
  const [saved, setSaved] = useState<Saved>();
  if (saved) return <SavedSetup {...saved} />;
  const code = (request.error as TenonError | undefined)?.code;
  if (code && ['UNAUTHORIZED', 'FORBIDDEN', 'NOT_FOUND', 'REVISION_CONFLICT'].includes(code))
    return <SpentLink />;
  return (
    <Loaded query={request}>
      {(page) => (
        <SetupForm connection={connection} page={page} onSaved={setSaved} onSpent={request.reload} />
      )}
    </Loaded>
  );
}

export function SetupPage({ token }: { token: string }): VNode {
  return (
    <Sheet footer="Secrets are stored encrypted. Neither the tools' code nor any AI model can read them.">
      {/^[\w-]+$/.test(token) ? <Setup token={token} /> : <SpentLink />}
    </Sheet>
  );
}
