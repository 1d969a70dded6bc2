import { ExternalLink, RefreshCw } from 'lucide-preact';
import type { VNode } from 'preact';
import type { SetupField } from '../../../sdk/contracts/access.ts';
import type { Draft, SetupStatus } from '../../../sdk/contracts/draft.ts';
import { Button } from '../../../widget/ui/button.tsx';
import { CodeBlock, Table } from '../../../widget/ui/data.tsx';
import { DialogButton } from '../../../widget/ui/dialog.tsx';
import { PermissionList } from '../../../widget/ui/permissions.tsx';
import { Loaded } from '../../../widget/ui/states.tsx';
import { Badge, Card, Notice } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { targetOf, type DraftProps } from './target.ts';

function SetupLink({ draft }: { draft: Draft }): VNode {
  return (
    <Loaded query={useOperation('setup-link', targetOf(draft))}>
      {({ url }) => (
        <>
          <p>
            Open it yourself, or pass it to whoever has the credentials. It saves once, and works for ten
            minutes.
          </p>
          <CodeBlock text={url} />
          <div class="row end">
            <a class="button primary" href={url} target="_blank" rel="noreferrer">
              Open <ExternalLink />
            </a>
          </div>
        </>
      )}
    </Loaded>
  );
}

function FieldValue({
  field: { key, type, required },
  setup,
}: {
  field: SetupField;
  setup: SetupStatus;
}): VNode {
  if (type === 'delegated') return <span class="muted">The signed-in user's token</span>;
  if (setup.secrets[key]) return <Badge tone="good">Saved</Badge>;
  if (Object.hasOwn(setup.config, key)) return <code>{String(setup.config[key])}</code>;
  return required ? <Badge tone="warn">Missing</Badge> : <span class="muted">Not set</span>;
}

export function SetupTab({ draft, onChange }: DraftProps): VNode {
  const { can } = useSession();
  const { setup } = draft;
  const actions = (
    <div class="row">
      <Button variant="quiet" icon={RefreshCw} label="Refresh" onClick={onChange} />
      {can('build') && (
        <DialogButton text="Get a setup link" title="Secure setup">
          {() => <SetupLink draft={draft} />}
        </DialogButton>
      )}
    </div>
  );
  return (
    <>
      <Notice
        tone={setup.ready ? 'good' : 'warn'}
        title={setup.ready ? 'Setup is complete' : 'Setup is not complete'}
        action={actions}
      >
        {setup.ready
          ? 'The draft can be tested. Secrets are never shown.'
          : 'The draft cannot be tested until every required field has a value and its permissions are approved.'}
      </Notice>
      {setup.schema.length > 0 && (
        <Card flush title="Fields">
          <Table
            label="Setup fields"
            rows={setup.schema}
            rowKey={({ key }) => key}
            columns={[
              { title: 'Field', cell: ({ label }) => <strong>{label}</strong> },
              { title: 'Key', cell: ({ key }) => <code class="muted">{key}</code> },
              { title: 'Type', cell: ({ type }) => type },
              { title: 'Value', cell: (field) => <FieldValue field={field} setup={setup} /> },
            ]}
          />
        </Card>
      )}
      <Card
        title="Permissions"
        actions={
          setup.permissionsApproved ? (
            <Badge tone="good">Approved</Badge>
          ) : (
            <Badge tone="warn">Need review</Badge>
          )
        }
      >
        <PermissionList permissions={setup.permissions} fields={setup.schema} />
      </Card>
    </>
  );
}
