import { History } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Request } from '../../../sdk/contracts/operations.ts';
import { useAction } from '../../../widget/ui/async.ts';
import { Button } from '../../../widget/ui/button.tsx';
import { Disclosure, JsonBlock, Time } from '../../../widget/ui/data.tsx';
import { DialogButton, FormButton } from '../../../widget/ui/dialog.tsx';
import { Empty, ErrorNotice, Loaded } from '../../../widget/ui/states.tsx';
import { Badge, Card, Chips, Notice } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { List, usePage } from '../../parts/list.tsx';
import type { AgentProps } from './types.ts';

export function ReviewTab({ agent, onChange }: AgentProps): VNode {
  const { call, can } = useSession();
  const { agentId, revision, publishedRevision, review, definition } = agent;
  const publish = useAction(() =>
    call('agents/publish', { agentId, expectedRevision: revision, fingerprint: review.fingerprint }).finally(
      onChange,
    ),
  );
  const button = can('account') && (
    <Button variant="primary" busy={publish.busy} disabled={review.issues.length > 0} onClick={publish.run}>
      Publish revision {revision}
    </Button>
  );
  return (
    <>
      {revision === publishedRevision ? (
        <Notice tone="good" title={`Revision ${revision} is published`}>
          Every new turn uses it.
        </Notice>
      ) : (
        <Notice tone="accent" title={`Revision ${revision} is not published`} action={button}>
          Publishing says that you have reviewed what the agent may do, below.
        </Notice>
      )}
      <ErrorNotice error={publish.error} />
      {review.issues.map(({ path, message }) => (
        <Notice key={path + message} tone="bad">
          <code>{path}</code> {message}
        </Notice>
      ))}
      <Card flush title="What the agent may do">
        <ul class="items">
          {review.actions.map(
            ({ name, title, server, description, inputSchema, sideEffectFree, needsApproval }) => (
              <li key={name} class="stack tight">
                <div class="row">
                  <strong>{title}</strong>
                  <span class="muted small grow">{server}</span>
                  <Badge>{sideEffectFree ? 'Reads' : 'Writes'}</Badge>
                  {needsApproval ? (
                    <Badge tone="good">Asks the user first</Badge>
                  ) : (
                    <Badge tone={sideEffectFree ? 'neutral' : 'warn'}>Runs without asking</Badge>
                  )}
                </div>
                <p class="muted small prose">{description}</p>
                <Disclosure summary="Input schema">
                  <JsonBlock value={inputSchema} />
                </Disclosure>
              </li>
            ),
          )}
          {definition.tenantTools.length > 0 && (
            <li>
              <p>
                Use the tenant's own tools in <Chips values={definition.tenantTools} />
              </p>
              <p class="muted small">Each asks the user first, unless it is read-only.</p>
            </li>
          )}
          {review.actions.length + definition.tenantTools.length === 0 && (
            <li class="muted">Only talk. It has no tools.</li>
          )}
        </ul>
      </Card>
    </>
  );
}

function Revision(target: Request<'agents/get'>): VNode {
  return (
    <Loaded query={useOperation('agents/get', target)}>
      {({ definition }) => <JsonBlock value={definition} />}
    </Loaded>
  );
}

export function RevisionsTab({ agent: { agentId }, onChange }: AgentProps): VNode {
  const { call, can } = useSession();
  const query = usePage('agents/revisions', { agentId });
  return (
    <List
      label="Revisions"
      query={query}
      rowKey={({ revision }) => revision}
      columns={[
        {
          title: 'Revision',
          cell: ({ revision, current }) => (
            <div class="row">
              <strong>Revision {revision}</strong>
              {current && <Badge tone="good">Current</Badge>}
            </div>
          ),
        },
        { title: 'Saved', cell: ({ createdAt }) => <Time value={createdAt} /> },
        { title: 'Published', cell: ({ publishedAt }) => publishedAt && <Time value={publishedAt} /> },
        {
          title: 'Actions',
          untitled: true,
          end: true,
          cell: ({ revision, current, publishedAt }) => (
            <div class="row end">
              {can('account') && publishedAt && !current && (
                <FormButton
                  size="small"
                  text="Roll back"
                  title={`Roll back to revision ${revision}?`}
                  onSubmit={() =>
                    call('agents/rollback', { agentId, revision }).then(query.reload).then(onChange)
                  }
                >
                  <p>Every new turn uses it from this moment.</p>
                </FormButton>
              )}
              <DialogButton size="small" text="View" title={`Revision ${revision}`}>
                {() => <Revision agentId={agentId} revision={revision} />}
              </DialogButton>
            </div>
          ),
        },
      ]}
      empty={<Empty icon={History} title="No revisions" />}
    />
  );
}
