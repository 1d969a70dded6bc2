import type { VNode } from 'preact';
import type { Output } from '../../sdk/contracts/operations.ts';
import { Select } from '../../widget/ui/form.tsx';
import { formatDuration, formatNumber } from '../../widget/ui/format.ts';
import { Chart, type ChartProps } from './chart.tsx';
import { useFilters } from './links.tsx';

type Overview = Output<'reports/overview'>;

const periods = { 7: 'Last 7 days', 30: 'Last 30 days', 90: 'Last 90 days' };

export function useDays(): number {
  const [{ days = '' }] = useFilters();
  return Object.hasOwn(periods, days) ? Number(days) : 30;
}

export function PeriodFilter(): VNode {
  const [, setFilters] = useFilters();
  return (
    <Select<string>
      aria-label="Period"
      options={periods}
      value={String(useDays())}
      onValue={(days) => setFilters({ days })}
    />
  );
}

export function errorRate({ calls, errors }: { calls: number; errors: number }): string | undefined {
  return calls > 0 ? `${formatNumber((errors / calls) * 100)}%` : undefined;
}

export function UsageCharts({ total, days }: Overview): VNode {
  const series = (field: keyof Overview['total']): ChartProps['points'] =>
    days.map((day) => ({ day: day.day, value: day[field] }));
  return (
    <div class="charts">
      <Chart
        title="Calls"
        figure={formatNumber(total.calls)}
        points={series('calls')}
        format={formatNumber}
      />
      <Chart
        title="Errors"
        tone="bad"
        figure={formatNumber(total.errors)}
        aside={total.calls > 0 ? `${errorRate(total)} of calls` : undefined}
        points={series('errors')}
        format={formatNumber}
      />
      <Chart
        title="Latency, 95th percentile"
        shape="line"
        figure={total.p95Ms === null ? '–' : formatDuration(total.p95Ms)}
        aside={total.medianMs === null ? undefined : `median ${formatDuration(total.medianMs)}`}
        points={series('p95Ms')}
        format={formatDuration}
      />
      <Chart
        title="Agent tokens"
        figure={formatNumber(total.tokens)}
        points={series('tokens')}
        format={formatNumber}
      />
    </div>
  );
}
