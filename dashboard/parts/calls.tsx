import { Activity } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Request } from '../../sdk/contracts/operations.ts';
import type { CallPayload, CallSummary } from '../../sdk/contracts/operations/reports.ts';
import { JsonBlock, Time, type Column, type TableProps } from '../../widget/ui/data.tsx';
import { formatDuration } from '../../widget/ui/format.ts';
import { Empty } from '../../widget/ui/states.tsx';
import { Badge, type Tone } from '../../widget/ui/surfaces.tsx';
import { pathTo, TenantLink, useFilters } from './links.tsx';
import { List, SearchFilter, StatusFilter, TenantFilter, usePage } from './list.tsx';

const statuses: Record<CallSummary['status'], [string, Tone]> = {
  running: ['Running', 'accent'],
  succeeded: ['Succeeded', 'good'],
  failed: ['Failed', 'bad'],
  unknown: ['Unknown', 'warn'],
  settled: ['Settled', 'neutral'],
};

export const modeNames: Record<CallSummary['mode'], string> = {
  run: 'Run',
  test: 'Test',
  connection: 'Connection test',
  agent: 'Agent',
  application: 'Application',
};

export function CallStatus({ status }: Pick<CallSummary, 'status'>): VNode {
  return <Badge tone={statuses[status][1]}>{statuses[status][0]}</Badge>;
}

export function versionOf({ mode, version }: CallSummary): string | undefined {
  if (version === null) return undefined;
  return `${mode === 'run' || mode === 'agent' ? 'version' : 'revision'} ${version}`;
}

const columns: Column<CallSummary>[] = [
  { title: 'Tool', cell: (call) => call.tool ?? modeNames[call.mode] },
  {
    title: 'Status',
    cell: (call) => (
      <div class="row">
        <CallStatus {...call} />
        {call.status === 'failed' && <code class="muted">{call.errorCode}</code>}
      </div>
    ),
  },
  { title: 'Tenant', cell: (call) => <TenantLink id={call.tenantId} /> },
  { title: 'Source', cell: (call) => call.subjectName },
  { title: 'Kind', cell: (call) => <span class="muted">{modeNames[call.mode]}</span> },
  {
    title: 'Duration',
    end: true,
    cell: (call) => (call.durationMs === null ? null : formatDuration(call.durationMs)),
  },
  { title: 'Started', end: true, cell: (call) => <Time value={call.startedAt} /> },
];

export const callTable: Omit<TableProps<CallSummary>, 'rows'> = {
  label: 'Calls',
  columns,
  rowKey: ({ id }) => id,
  href: ({ id }) => pathTo('calls', id),
};

export function CallList(scope: { tenantId?: string; subjectId?: string }): VNode {
  const [{ q, tenant, status }] = useFilters();
  const query = usePage('reports/calls', {
    search: q,
    status: status as Request<'reports/calls'>['status'],
    ...scope,
    tenantId: scope.tenantId ?? tenant,
  });
  return (
    <List
      {...callTable}
      query={query}
      filters={
        <>
          <SearchFilter label="Tool key, error code or id" />
          {!scope.tenantId && <TenantFilter />}
          <StatusFilter
            options={{ '': 'Any status', succeeded: 'Succeeded', failed: 'Failed', unknown: 'Unknown' }}
          />
        </>
      }
      empty={
        <Empty icon={Activity} title="No calls yet">
          Every test, run and agent's call shows here, with its error and timing.
        </Empty>
      }
    />
  );
}

export function Payload({ input, output, abridged }: CallPayload): VNode {
  if (input === undefined && output === undefined && !abridged) {
    return (
      <p class="muted">
        This call only read, and had no idempotency key, so its input and output were not kept.
      </p>
    );
  }
  return (
    <div class="columns">
      {Object.entries({ Sent: input, 'Came back': output })
        .filter(([, value]) => value !== undefined)
        .map(([title, value]) => (
          <div key={title} class="stack tight">
            <span class="muted small">{title}</span>
            <JsonBlock value={value} />
          </div>
        ))}
      {abridged && <p class="muted small">A part is too large to show here. Open the call to see it.</p>}
    </div>
  );
}
