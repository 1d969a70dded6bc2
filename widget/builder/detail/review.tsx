import type { VNode } from 'preact';
import type { Draft } from '../../../sdk/contracts/draft.ts';
import type { ImportReport } from '../../../sdk/contracts/operations/openapi.ts';
import { Disclosure } from '../../ui/data.tsx';
import { formatCount } from '../../ui/format.ts';
import { PermissionList } from '../../ui/permissions.tsx';
import { Card, Notice } from '../../ui/surfaces.tsx';
import { Quotes, ToolList } from '../parts/tool-list.tsx';

export function ImportNotes({ skipped, notes }: ImportReport): VNode {
  return (
    <>
      {skipped.length > 0 && (
        <Notice tone="warn" title={`${formatCount(skipped.length, 'operation')} could not be imported`}>
          {skipped.map(({ id, method, path, reason }) => (
            <p key={id}>
              <code>
                {method.toUpperCase()} {path}
              </code>{' '}
              {reason}
            </p>
          ))}
        </Notice>
      )}
      {notes.length > 0 && (
        <Disclosure summary={`${formatCount(notes.length, 'note')} from the import`}>
          <div class="stack tight small">
            {notes.map(({ message, operations }) => (
              <p key={message}>
                {message} <span class="muted">{operations.join(', ')}</span>
              </p>
            ))}
          </div>
        </Disclosure>
      )}
    </>
  );
}

interface ReviewProps {
  draft: Draft;
  report?: ImportReport;
  /** What the model said about its work. */
  reply?: string;
}

export function ReviewTab({
  draft: { artifact, metadata, resources, setup },
  report,
  reply,
}: ReviewProps): VNode {
  const plan = artifact.implementationPlan;
  const authentication = plan?.authentication;
  const summary = plan?.summary === metadata.description ? undefined : plan?.summary;
  return (
    <>
      {report && <ImportNotes {...report} />}
      {(reply || summary || authentication) && (
        <Card title="Plan">
          {reply && (
            <p class="prose" dir="auto">
              {reply}
            </p>
          )}
          {summary && (
            <p class="prose" dir="auto">
              {summary}
            </p>
          )}
          {authentication && (
            <div class="stack tight">
              <h3>How it signs in</h3>
              <p class="prose muted" dir="auto">
                {authentication.description ?? authentication.type}
              </p>
              <Quotes evidence={authentication.evidence} />
            </div>
          )}
        </Card>
      )}
      <div class="columns halves">
        <Card
          flush
          title={formatCount(resources.length, 'tool')}
          note="The agent chooses among them by these descriptions."
        >
          <ToolList resources={resources} plan={plan} />
        </Card>
        <Card
          title="Permissions"
          note={
            setup.permissionsApproved
              ? 'The tools can do this, and nothing else.'
              : 'You approve these during setup. Until then, nothing is sent.'
          }
        >
          <PermissionList permissions={setup.permissions} fields={setup.schema} />
        </Card>
      </div>
    </>
  );
}
