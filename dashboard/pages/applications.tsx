import { AppWindow } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Application } from '../../sdk/contracts/operations/applications.ts';
import { CodeBlock, Disclosure, Facts, JsonBlock, Time } from '../../widget/ui/data.tsx';
import { FormButton } from '../../widget/ui/dialog.tsx';
import { formatCount, formatDuration } from '../../widget/ui/format.ts';
import { Empty } from '../../widget/ui/states.tsx';
import { Badge, Card } from '../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../api.ts';
import { CallList } from '../parts/calls.tsx';
import { pathTo } from '../parts/links.tsx';
import { List, SearchFilter, useSearched } from '../parts/list.tsx';
import { Page, RecordPage, Tabs, type PageProps } from '../parts/page.tsx';
import { snippets } from '../parts/snippets.ts';

export function ApplicationsPage(): VNode {
  return (
    <Page title="Applications" note="Functions in your own backend that agents can call.">
      <List
        label="Applications"
        query={useSearched(
          useOperation('applications/list', {}),
          ({ name, endpoint }) => `${name} ${endpoint}`,
        )}
        filters={<SearchFilter label="Search applications" />}
        rowKey={({ id }) => id}
        href={({ name }) => pathTo('applications', name)}
        columns={[
          { title: 'Name', cell: ({ name }) => name },
          { title: 'Endpoint', cell: ({ endpoint }) => <code class="muted">{endpoint}</code> },
          { title: 'Tools', end: true, cell: ({ tools }) => tools.length },
          { title: 'Revision', end: true, cell: ({ revision }) => revision },
          { title: 'Changed', end: true, cell: ({ updatedAt }) => <Time value={updatedAt} /> },
        ]}
        empty={
          <Empty
            icon={AppWindow}
            title="No applications yet"
            action={<CodeBlock text={snippets.application} />}
          >
            Your backend registers its tools, so that they always match its code.
          </Empty>
        }
      />
    </Page>
  );
}

function Contract({ endpoint, protocol, timeoutMs, updatedAt, tools }: Application): VNode {
  return (
    <>
      <Card title="Connection">
        <Facts
          items={{
            Endpoint: <code>{endpoint}</code>,
            Protocol: <code>{protocol}</code>,
            Timeout: formatDuration(timeoutMs),
            Credential: 'Stored encrypted',
            Changed: <Time exact value={updatedAt} />,
          }}
        />
      </Card>
      <Card flush title={formatCount(tools.length, 'tool')}>
        <ul class="items">
          {tools.map(({ name, description, ...schemas }) => (
            <li key={name} class="stack tight">
              <strong>{name}</strong>
              <p class="muted small prose">{description}</p>
              <Disclosure summary="Schemas">
                <JsonBlock value={schemas} />
              </Disclosure>
            </li>
          ))}
        </ul>
      </Card>
    </>
  );
}

export function ApplicationPage({ id: name, tab }: PageProps): VNode {
  const { call, can } = useSession();
  const { route } = useLocation();
  const removal = (
    <FormButton
      variant="danger"
      text="Delete"
      title={`Delete ${name}?`}
      onSubmit={() => call('applications/delete', { name }).then(() => route('/applications'))}
    >
      <p>Agents stop offering its tools, and its credential is erased.</p>
    </FormButton>
  );
  return (
    <RecordPage
      noun="Application"
      parent={['Applications', '/applications']}
      query={useOperation('applications/inspect', { name })}
    >
      {(application) => (
        <Page
          title={name}
          parent={['Applications', '/applications']}
          badges={<Badge>Revision {application.revision}</Badge>}
          actions={can('account') && removal}
        >
          <Tabs
            base={pathTo('applications', name)}
            tab={tab}
            tabs={{ Tools: <Contract {...application} />, Calls: <CallList subjectId={application.id} /> }}
          />
        </Page>
      )}
    </RecordPage>
  );
}
