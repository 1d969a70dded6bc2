import { PlugZap } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SetupField } from '../../sdk/contracts/access.ts';
import type { Draft, SetupStatus } from '../../sdk/contracts/draft.ts';
import type { ExecutionResult } from '../../sdk/contracts/execution.ts';
import type { GrantStatus } from '../../sdk/contracts/oauth.ts';
import { useAction, useQuery } from '../ui/async.ts';
import { Button } from '../ui/button.tsx';
import { FormButton } from '../ui/dialog.tsx';
import { ExecutionErrorView } from '../ui/execution-error.tsx';
import { ErrorNotice, Loaded } from '../ui/states.tsx';
import { Card, Notice } from '../ui/surfaces.tsx';
import { useBuilder } from './context.ts';
import { Mark } from './parts/mark.tsx';
import { OtherTab } from './parts/other-tab.tsx';
import { useLatest } from './parts/use-latest.ts';

/** A draft, or a tenant's connection to a shared implementation. */
interface SetupProps {
  target: Pick<Draft, 'id' | 'revision' | 'setup'>;
  refresh(): Promise<unknown>;
  /** In a connection, each end user signs in from the chat, so only the tenant's own sign-ins show. */
  isConnection?: boolean;
  onGrant?(): void;
}

export function needsSetup({ schema, permissions }: SetupStatus): boolean {
  return schema.length > 0 || permissions.hosts.length > 0;
}

function valueOf({ key, type }: SetupField, { config, secrets }: SetupStatus): string | undefined {
  if (type === 'delegated') return "The signed-in user's own";
  if (type === 'secret') return secrets[key] ? 'Saved' : undefined;
  const value = config[key];
  return typeof value === 'boolean' ? (value ? 'Yes' : 'No') : value?.toString();
}

function Line({ label, value, missing }: { label: string; value?: string; missing: string }): VNode {
  return (
    <li class="row">
      <Mark progress={value === undefined ? 'open' : 'passed'} />
      <span class="grow">{label}</span>
      <span class="muted truncate">{value ?? missing}</span>
    </li>
  );
}

function Values({ target: { id, revision, setup }, refresh }: SetupProps): VNode {
  const { call } = useBuilder();
  return (
    <Card
      title="Credentials and permissions"
      note="You enter them on a separate, secure page. Neither this page nor any AI model sees a secret."
    >
      <ul class="divided boxed">
        {setup.schema.map((field) => (
          <Line
            key={field.key}
            label={field.label}
            value={valueOf(field, setup)}
            missing={field.required ? 'Needed' : 'Optional'}
          />
        ))}
        <Line
          label="Permissions"
          value={setup.permissionsApproved ? 'Approved' : undefined}
          missing="Not approved yet"
        />
      </ul>
      <OtherTab
        key={revision}
        isPrimary={!setup.ready}
        createLink={() => call('setup-link', { implementationId: id })}
        check={refresh}
      >
        Open secure setup
      </OtherTab>
    </Card>
  );
}

const grantNotes: Record<GrantStatus['status'], string> = {
  connected: 'Signed in',
  missing: 'Not signed in',
  reconnect: 'The sign-in no longer works',
};

function Grant({ id, initial, onGrant }: { id: string; initial: GrantStatus; onGrant?(): void }): VNode {
  const { call } = useBuilder();
  const flow = { implementationId: id, key: initial.key };
  const [{ label, status, per }, refresh] = useLatest(initial, async () => {
    const grants = await call('oauth/status', { implementationId: id });
    onGrant?.();
    return grants.find(({ key }) => key === flow.key) ?? initial;
  });
  const note =
    per === 'user'
      ? 'For your tests. Each user signs in to their own account from the chat.'
      : 'The agent acts as this account for everyone.';
  return (
    <Card title={`${label} account`} note={note}>
      <div class="row spread">
        <p class="row">
          <Mark progress={status === 'connected' ? 'passed' : 'open'} />
          {grantNotes[status]}
        </p>
        {status === 'connected' ? (
          <FormButton
            text="Sign out"
            title={`Sign out of ${label}?`}
            onSubmit={() => call('oauth/disconnect', flow).then(refresh)}
          >
            <p>The tools cannot use this account until you sign in again.</p>
          </FormButton>
        ) : (
          <OtherTab isPrimary createLink={() => call('oauth/connect-link', flow)} check={refresh}>
            Sign in to {label}
          </OtherTab>
        )}
      </div>
    </Card>
  );
}

function Grants({ target: { id }, isConnection, onGrant }: SetupProps): VNode {
  const { call } = useBuilder();
  const query = useQuery((signal) => call('oauth/status', { implementationId: id }, signal), []);
  return (
    <Loaded query={query}>
      {(grants) =>
        grants
          .filter(({ per }) => per === 'tenant' || !isConnection)
          .map((grant) => <Grant key={grant.key} id={id} initial={grant} onGrant={onGrant} />)
      }
    </Loaded>
  );
}

function ConnectionCheck({ id }: { id: string }): VNode {
  const { call } = useBuilder();
  const [result, setResult] = useState<ExecutionResult>();
  const check = useAction(async () => {
    setResult(undefined);
    setResult(await call('test-connection', { implementationId: id }));
  });
  return (
    <Card title="Connection" note="Checks that the service accepts your credentials. It changes nothing.">
      <div>
        <Button icon={PlugZap} busy={check.busy} onClick={check.run}>
          Test connection
        </Button>
      </div>
      <ErrorNotice error={check.error} />
      {result &&
        (result.ok ? (
          <Notice tone="good">The connection works.</Notice>
        ) : (
          <ExecutionErrorView error={result.error} />
        ))}
    </Card>
  );
}

export function Setup(props: SetupProps): VNode {
  const { id, revision, setup } = props.target;
  if (!needsSetup(setup))
    return (
      <Notice tone="good" title="Nothing to set up">
        These tools need no credentials, and reach no other service.
      </Notice>
    );
  return (
    <>
      <Values {...props} />
      {setup.ready && setup.permissions.oauth.length > 0 && <Grants key={`grants ${revision}`} {...props} />}
      {setup.ready && setup.permissions.connectionTest && (
        <ConnectionCheck key={`check ${revision}`} id={id} />
      )}
    </>
  );
}
