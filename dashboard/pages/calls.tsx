import { CircleCheck, Eye } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CallDetail, CallPayload, CallSummary } from '../../sdk/contracts/operations/reports.ts';
import { useAction } from '../../widget/ui/async.ts';
import { Button } from '../../widget/ui/button.tsx';
import { CodeBlock, Facts, Time } from '../../widget/ui/data.tsx';
import { FormButton } from '../../widget/ui/dialog.tsx';
import { ExecutionErrorView } from '../../widget/ui/execution-error.tsx';
import { SelectField, TextField } from '../../widget/ui/form.tsx';
import { formatDuration } from '../../widget/ui/format.ts';
import { Empty, ErrorNotice } from '../../widget/ui/states.tsx';
import { Card, Notice } from '../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../api.ts';
import { CallList, CallStatus, callTable, modeNames, Payload, versionOf } from '../parts/calls.tsx';
import { Id, link, pathTo, TenantLink, useFilters } from '../parts/links.tsx';
import { List, TenantFilter, usePage } from '../parts/list.tsx';
import { Page, RecordPage, type PageProps } from '../parts/page.tsx';

export function CallsPage(): VNode {
  return (
    <Page title="Calls" note="Every test, run and agent's call, newest first.">
      <CallList />
    </Page>
  );
}

function Settle({
  call: { id, request, mode },
  size,
  onSettled,
}: {
  call: CallSummary;
  size?: 'small';
  onSettled(): void;
}): VNode {
  const { call, refresh } = useSession();
  const [finding, setFinding] = useState<'yes' | 'no'>('yes');
  async function settle({ note }: Record<string, string>): Promise<void> {
    await call('calls/settle', { id, tookEffect: finding === 'yes', note: note?.trim() || undefined });
    onSettled();
    // The sidebar counts these.
    refresh();
  }
  return (
    <FormButton size={size} text="Settle" title="Settle this call" onSubmit={settle}>
      <p>Look in the system that it was sent to, and record what you find. Tenon sends nothing.</p>
      {request && <CodeBlock text={request} />}
      <SelectField
        label="Outcome"
        options={{ yes: 'It took effect', no: 'It did not take effect' }}
        value={finding}
        onValue={setFinding}
        note={
          finding === 'no' && mode === 'run' && 'A run with the same idempotency key will then be sent again.'
        }
      />
      <TextField label="Note" name="note" maxLength={2000} placeholder="How you know" />
    </FormButton>
  );
}

export function UnknownCallsPage(): VNode {
  const { can } = useSession();
  const [{ tenant }] = useFilters();
  const query = usePage('reports/calls', { status: 'unknown', tenantId: tenant });
  return (
    <Page
      title="Unknown outcomes"
      note="Writes that were sent and got no answer. Tenon never repeats one, so a person finds out what happened."
    >
      <List
        {...callTable}
        query={query}
        filters={<TenantFilter />}
        columns={[
          { title: 'Tool', cell: ({ tool, id }) => tool ?? id },
          { title: 'Request', cell: ({ request }) => request && <code class="muted">{request}</code> },
          { title: 'Tenant', cell: ({ tenantId }) => <TenantLink id={tenantId} /> },
          { title: 'Sent', end: true, cell: ({ startedAt }) => <Time value={startedAt} /> },
          {
            title: 'Actions',
            untitled: true,
            end: true,
            cell: (call) => can('support') && <Settle call={call} size="small" onSettled={query.reload} />,
          },
        ]}
        empty={
          <Empty icon={CircleCheck} tone="good" title="Nothing to settle">
            Every write has a known outcome.
          </Empty>
        }
      />
    </Page>
  );
}

function PayloadCard({ id }: { id: string }): VNode {
  const { call } = useSession();
  const [payload, setPayload] = useState<CallPayload>();
  const reveal = useAction(async () => setPayload(await call('reports/call-payload', { id })));
  return (
    <Card title="Input and output">
      <ErrorNotice error={reveal.error} />
      {payload ? (
        <Payload {...payload} />
      ) : (
        <div class="row spread">
          <p class="muted">They may hold a customer's data, so the audit log records who looks.</p>
          <Button icon={Eye} busy={reveal.busy} onClick={reveal.run}>
            Show
          </Button>
        </div>
      )}
    </Card>
  );
}

export function CallOutcome({ status, error, settlement }: CallDetail): VNode | null {
  if (settlement) {
    return (
      <Notice title={settlement.tookEffect ? 'It took effect' : 'It did not take effect'}>
        Settled by {settlement.by}, <Time value={settlement.settledAt} />. {settlement.note}
      </Notice>
    );
  }
  if (status === 'unknown') {
    return (
      <Notice tone="warn" title="Nobody knows whether this took effect">
        {error?.message ?? 'The write was sent, and no answer was saved.'}
      </Notice>
    );
  }
  return error ? <ExecutionErrorView error={error} /> : null;
}

export function CallPage({ id }: PageProps): VNode {
  const { can } = useSession();
  const query = useOperation('reports/call', { id });
  return (
    <RecordPage noun="Call" parent={['Calls', '/calls']} query={query}>
      {(call) => (
        <Page
          title={call.tool ?? modeNames[call.mode]}
          parent={['Calls', '/calls']}
          badges={<CallStatus {...call} />}
          actions={
            call.status === 'unknown' && can('support') && <Settle call={call} onSettled={query.reload} />
          }
        >
          <CallOutcome {...call} />
          <Card title="Details">
            <Facts
              items={{
                Id: <Id value={id} />,
                Kind: modeNames[call.mode],
                Tenant: <TenantLink id={call.tenantId} />,
                Source: call.subjectName ? (
                  <a
                    href={pathTo(
                      call.mode === 'application' ? 'applications' : 'tools',
                      call.mode === 'application' ? call.subjectName : call.subjectId,
                    )}
                  >
                    {call.subjectName}
                  </a>
                ) : (
                  <code>{call.subjectId}</code>
                ),
                Ran: versionOf(call),
                Write: call.request && <code>{call.request}</code>,
                Response:
                  call.responseId &&
                  (can('support') ? (
                    <a href={link('/search', { q: call.responseId })}>
                      <code>{call.responseId}</code>
                    </a>
                  ) : (
                    <Id value={call.responseId} />
                  )),
                Started: <Time exact value={call.startedAt} />,
                Duration: call.durationMs !== null && formatDuration(call.durationMs),
              }}
            />
          </Card>
          {can('support') && <PayloadCard id={id} />}
          {call.logs.length > 0 && (
            <Card title="Logs">
              <CodeBlock
                text={call.logs.map(({ level, message }) => `${level.padEnd(6)}${message}`).join('\n')}
              />
            </Card>
          )}
        </Page>
      )}
    </RecordPage>
  );
}
