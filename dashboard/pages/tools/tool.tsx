import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Draft, TestStatus } from '../../../sdk/contracts/draft.ts';
import { useQuery } from '../../../widget/ui/async.ts';
import { CodeBlock, Disclosure, JsonBlock } from '../../../widget/ui/data.tsx';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { ExecutionErrorView } from '../../../widget/ui/execution-error.tsx';
import { Badge, Card, type Tone } from '../../../widget/ui/surfaces.tsx';
import { useSession } from '../../api.ts';
import { CallList } from '../../parts/calls.tsx';
import { pathTo, TenantLink } from '../../parts/links.tsx';
import { Page, RecordPage, Tabs, type PageProps } from '../../parts/page.tsx';
import { builderLink } from './builder.tsx';
import { ToolStatus } from './list.tsx';
import { SetupTab } from './setup.tsx';
import { targetOf, type DraftProps } from './target.ts';
import { VersionsTab } from './versions.tsx';

const testResults: Record<TestStatus['status'] | 'none', [string, Tone]> = {
  none: ['Not tested', 'neutral'],
  running: ['Testing', 'accent'],
  passed: ['Test passed', 'good'],
  failed: ['Test failed', 'bad'],
  previewed: ['Previewed', 'warn'],
};

function DraftTab({ resources, tests, revision, version, artifact }: Draft): VNode {
  return (
    <>
      <Card
        flush
        title={`Draft, revision ${revision}`}
        note="It can be published once each of its tools has passed a test at this revision."
      >
        <ul class="items">
          {resources.map(({ key, name, description, readOnly, inputSchema, outputSchema }) => {
            const test = tests.find(({ resource }) => resource === key);
            const [result, tone] = testResults[test?.status ?? 'none'];
            return (
              <li key={key} class="stack tight">
                <div class="row">
                  <strong>{name}</strong>
                  <code class="muted grow">{key}</code>
                  {readOnly && <Badge>Read-only</Badge>}
                  {(test || version === null) && <Badge tone={tone}>{result}</Badge>}
                </div>
                <p class="muted small prose">{description}</p>
                {test?.error && <ExecutionErrorView error={test.error} />}
                <Disclosure summary="Schemas">
                  <JsonBlock value={{ inputSchema, outputSchema }} />
                </Disclosure>
              </li>
            );
          })}
        </ul>
      </Card>
      <Card title="Code">
        <CodeBlock text={artifact.code} />
      </Card>
    </>
  );
}

function ToolActions({ draft, onChange }: DraftProps): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  const target = targetOf(draft);
  const [verb, operation] = draft.disabled
    ? (['Enable', 'enable'] as const)
    : (['Disable', 'disable'] as const);
  return (
    <>
      <a class="button primary" href={builderLink(draft.extensionKey, draft.tenantId, draft.id)}>
        Open in the builder
      </a>
      <FormButton
        text={verb}
        title={`${verb} ${draft.metadata.name}?`}
        onSubmit={() => call(operation, target).then(onChange)}
      >
        <p>
          {draft.disabled
            ? 'Runs and agents can use it again.'
            : 'Runs are refused at once, and so are approvals that are waiting. Nothing is deleted.'}
        </p>
      </FormButton>
      <FormButton
        variant="danger"
        text="Delete"
        title={`Delete ${draft.metadata.name}?`}
        onSubmit={() => call('delete', target).then(() => route('/tools'))}
      >
        <p>Its versions and secrets go with it. This cannot be undone.</p>
      </FormButton>
    </>
  );
}

export function ToolPage({ id, tab }: PageProps): VNode {
  const { call, can } = useSession();
  const query = useQuery(
    async (signal) => {
      // The address has only the id, and every operation wants the tenant too.
      const found = (await call('reports/implementations', { search: id }, signal)).items.find(
        (item) => item.id === id,
      );
      return found ? call('draft', targetOf(found), signal) : null;
    },
    [id],
  );
  return (
    <RecordPage noun="Tool" parent={['Tools', '/tools']} query={query}>
      {(draft) => (
        <Page
          title={draft.metadata.name}
          parent={['Tools', '/tools']}
          badges={<ToolStatus {...draft} />}
          note={
            <p>
              <TenantLink id={draft.tenantId} /> in{' '}
              <a href={pathTo('extensions', draft.extensionKey)}>{draft.extensionKey}</a>
            </p>
          }
          actions={can('build') && <ToolActions draft={draft} onChange={query.reload} />}
        >
          <Tabs
            base={pathTo('tools', id)}
            tab={tab}
            tabs={{
              Draft: <DraftTab {...draft} />,
              Setup: <SetupTab draft={draft} onChange={query.reload} />,
              Versions: <VersionsTab draft={draft} onChange={query.reload} />,
              Calls: <CallList subjectId={id} tenantId={draft.tenantId ?? undefined} />,
            }}
          />
        </Page>
      )}
    </RecordPage>
  );
}
