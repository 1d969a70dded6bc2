import type { VNode } from 'preact';
import type { Output } from '../../sdk/contracts/operations.ts';
import { Table } from '../../widget/ui/data.tsx';
import { Select } from '../../widget/ui/form.tsx';
import { formatCount, formatDuration, formatNumber } from '../../widget/ui/format.ts';
import { Loaded } from '../../widget/ui/states.tsx';
import { Card, Notice } from '../../widget/ui/surfaces.tsx';
import { useOperation } from '../api.ts';
import { pathTo, useFilters } from '../parts/links.tsx';
import { TenantFilter } from '../parts/list.tsx';
import { Page } from '../parts/page.tsx';
import { errorRate, PeriodFilter, UsageCharts, useDays } from '../parts/usage.tsx';
import { FirstSteps } from './first-steps.tsx';

const rankings = { calls: 'By calls', errors: 'By errors', tokens: 'By tokens' };
type Ranking = keyof typeof rankings;

function BusiestTenants({
  tenants,
  rankBy,
}: Pick<Output<'reports/overview'>, 'tenants'> & { rankBy: Ranking }): VNode {
  const [, setFilters] = useFilters();
  const most = Math.max(1, ...tenants.map((tenant) => tenant[rankBy]));
  return (
    <Card
      flush
      title="Busiest tenants"
      actions={
        <Select
          aria-label="Rank tenants"
          options={rankings}
          value={rankBy}
          onValue={(rank) => setFilters({ rank })}
        />
      }
    >
      <Table
        label="Tenants by usage"
        rows={tenants}
        rowKey={({ tenantId }) => tenantId}
        href={({ tenantId }) => pathTo('tenants', tenantId)}
        columns={[
          { title: 'Tenant', cell: ({ name, tenantId }) => name ?? tenantId },
          {
            title: 'Share',
            untitled: true,
            cell: (tenant) => (
              <span class="share">
                <i style={{ width: `${(tenant[rankBy] / most) * 100}%` }} />
              </span>
            ),
          },
          { title: 'Calls', end: true, cell: ({ calls }) => formatNumber(calls) },
          { title: 'Errors', end: true, cell: ({ errors }) => formatNumber(errors) },
          { title: 'Error rate', end: true, cell: errorRate },
          {
            title: 'Mean latency',
            end: true,
            cell: ({ meanMs }) => (meanMs === null ? null : formatDuration(meanMs)),
          },
          { title: 'Tokens', end: true, cell: ({ tokens }) => formatNumber(tokens) },
        ]}
      />
    </Card>
  );
}

function Usage(): VNode {
  const [{ tenant, rank = '' }] = useFilters();
  const rankBy = Object.hasOwn(rankings, rank) ? (rank as Ranking) : 'calls';
  const query = useOperation('reports/overview', { days: useDays(), tenantId: tenant, rankBy });
  return (
    <Loaded query={query}>
      {(overview) => (
        <div class="stack">
          <UsageCharts {...overview} />
          {overview.tenants.length > 0 && <BusiestTenants tenants={overview.tenants} rankBy={rankBy} />}
        </div>
      )}
    </Loaded>
  );
}

export function OverviewPage(): VNode {
  const query = useOperation('reports/progress', {});
  return (
    <Page
      title="Overview"
      actions={
        query.data?.hasCall && (
          <>
            <TenantFilter />
            <PeriodFilter />
          </>
        )
      }
    >
      <Loaded query={query}>
        {(progress) => (
          <>
            {progress.unknownCalls > 0 && (
              <Notice tone="warn" action={<a href="/unknown">Settle</a>}>
                {formatCount(progress.unknownCalls, 'write')} got no answer, so nobody knows yet what took
                effect.
              </Notice>
            )}
            {!(progress.hasCall && progress.hasPublished) && <FirstSteps {...progress} />}
            {progress.hasCall && <Usage />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
